//! An app's Content Security Policy: the specification's default, and the origins that its resource declares.

use std::sync::LazyLock;

use merak_analysis::findings::rules;
use merak_wire::json::JsonKind;
use merak_wire::text::clip;
use merak_wire::{Finding, Json};
use regex::Regex;
use serde_json::Value;
use url::Url;

const CONNECT: &str = "connectDomains";
const RESOURCE: &str = "resourceDomains";
const FRAME: &str = "frameDomains";
const BASE: &str = "baseUriDomains";
const MOST_ORIGINS_A_LIST: usize = 100;

/// Each directive, what it always allows, and the list that adds to it.
const DIRECTIVES: [(&str, &str, Option<&str>); 11] = [
    ("default-src", "", None),
    ("script-src", "'self' 'unsafe-inline'", Some(RESOURCE)),
    ("style-src", "'self' 'unsafe-inline'", Some(RESOURCE)),
    ("img-src", "'self' data:", Some(RESOURCE)),
    ("media-src", "'self' data:", Some(RESOURCE)),
    ("font-src", "'self'", Some(RESOURCE)),
    ("connect-src", "", Some(CONNECT)),
    ("frame-src", "", Some(FRAME)),
    ("base-uri", "'self'", Some(BASE)),
    ("object-src", "", None),
    ("form-action", "", None),
];

pub struct Policy(Vec<(&'static str, Source)>);

/// A declared origin, perhaps with a path and a wildcard for subdomains.
pub struct Source {
    text: String,
    /// Without the wildcard.
    url: Url,
    covers_subdomains: bool,
}

impl Policy {
    /// What cannot be allowed is left out and reported.
    pub fn declared(csp: Option<Json<'_>>) -> (Self, Vec<Finding>) {
        let (mut sources, mut faults) = (Vec::new(), Vec::new());
        for (key, entries) in csp.map(Json::members).unwrap_or_default().0 {
            match [CONNECT, RESOURCE, FRAME, BASE].into_iter().find(|list| *list == key) {
                None => faults.push(format!("csp.{} is not {CONNECT}, {RESOURCE}, {FRAME} or {BASE}", clip(&key, 60))),
                Some(list) if entries.kind() != JsonKind::Array => faults.push(format!("csp.{list} is not a list")),
                Some(list) if entries.items().len() > MOST_ORIGINS_A_LIST => {
                    faults.push(format!("csp.{list} is longer than the limit of {MOST_ORIGINS_A_LIST} origins"));
                }
                Some(list) => {
                    for entry in entries.items() {
                        match Source::parse(&entry.string().unwrap_or_default()) {
                            Ok(source) => sources.push((list, source)),
                            Err(why) => faults.push(format!("{} in csp.{list} {why}", clip(entry.text(), 200))),
                        }
                    }
                }
            }
        }
        let fix = "List each origin in full, such as https://api.example.com or https://*.example.com.";
        let finding = |fault| rules::APP_CSP_DECLARATION.finding(format!("{fault}; it is ignored")).with_fix(fix);
        (Self(sources), faults.into_iter().map(finding).collect())
    }

    fn listed(&self, list: &str) -> impl Iterator<Item = &Source> {
        self.0.iter().filter(move |(name, _)| *name == list).map(|(_, source)| source)
    }

    pub fn header(&self) -> String {
        let as_text = |(directive, always, list): (&str, &str, Option<&str>)| {
            let declared = list.into_iter().flat_map(|list| self.listed(list)).map(|source| source.text.as_str());
            let sources = always.split_whitespace().chain(declared).collect::<Vec<_>>().join(" ");
            format!("{directive} {}", if sources.is_empty() { "'none'" } else { &sources })
        };
        DIRECTIVES.map(as_text).join("; ")
    }

    /// What is in force, in the shape in which a resource declares it.
    pub fn declaration(&self) -> Value {
        let texts = |list| self.listed(list).map(|source| source.text.as_str()).collect::<Value>();
        self.0.iter().map(|(list, _)| (*list, texts(list))).collect()
    }

    pub fn allows_frame(&self, url: &Url) -> bool {
        self.listed(FRAME).any(|source| source.covers_host(url))
    }

    pub fn allows_resource(&self, url: &Url) -> bool {
        self.listed(RESOURCE).any(|source| source.covers_host(url))
    }
}

/// The list that governs a directive, such as `script-src-elem`.
pub fn list_for(directive: &str) -> Option<&'static str> {
    DIRECTIVES.iter().find(|(name, ..)| directive.starts_with(name))?.2
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // Nothing that could end a source, a directive or a header gets past this.
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?i-u)((?:https?|wss?)://)?(\*\.)?([a-z0-9-]+(?:\.[a-z0-9-]+)*(?::\d+)?(?:/[\w.~%@/+-]*)?)$")
                .expect("the pattern is valid")
        });
        const NO_ORIGIN: &str = "is not an http(s) or ws(s) origin";
        let parts = SHAPE.captures(text).ok_or(NO_ORIGIN)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let (scheme, wildcard) = (part(1).unwrap_or("https://"), part(2).unwrap_or_default());
        let url = Url::parse(&format!("{scheme}{}", &parts[3])).map_err(|_| NO_ORIGIN)?;
        let domain = url.domain().unwrap_or_default();
        if !wildcard.is_empty() && !domain.contains('.') {
            return Err("is too wide");
        }
        if domain.ends_with(".localhost") {
            return Err("is under localhost, where Merak's own page and other apps live");
        }
        Ok(Self { text: format!("{scheme}{wildcard}{}", &parts[3]), url, covers_subdomains: !wildcard.is_empty() })
    }

    /// The policy itself sees to the scheme and the path.
    fn covers_host(&self, url: &Url) -> bool {
        let (ours, theirs) = (self.url.host_str().unwrap_or_default(), url.host_str().unwrap_or_default());
        let is_host = if self.covers_subdomains { theirs.ends_with(&format!(".{ours}")) } else { theirs == ours };
        is_host && url.port() == self.url.port()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn declared(csp: &Value) -> (Policy, Vec<Finding>) {
        Policy::declared(Json::parse(&csp.to_string()).ok())
    }

    #[test]
    fn a_declared_origin_opens_only_the_directives_of_its_list() {
        let (policy, faults) = declared(&json!({ CONNECT: ["wss://a.test:8443"], RESOURCE: ["*.b.test/lib/"] }));
        assert_eq!(faults, []);
        let header = policy.header();
        let naming = |source: &str| -> Vec<_> {
            header.split("; ").filter(|part| part.contains(source)).filter_map(|part| part.split(' ').next()).collect()
        };
        assert_eq!(naming(" wss://a.test:8443"), ["connect-src"]);
        assert_eq!(naming(" https://*.b.test/lib/"), ["script-src", "style-src", "img-src", "media-src", "font-src"]);
        assert_eq!(naming("'none'"), ["default-src", "frame-src", "object-src", "form-action"]);
    }

    #[test]
    fn what_would_widen_the_policy_is_reported_and_left_out() {
        let strict = Policy::declared(None).0.header();
        let wide = ["*", "https:", "https://*", "https://*.com", "https://a.test:*", "data:", "blob:", "'unsafe-eval'"];
        let ours = ["ipc:", "ipc://localhost", "http://ipc.localhost", "TAURI.localhost", "http://*.localhost:80"];
        let smuggled = ["a.test; script-src *", "a.test *", "a.test,b", "a.test\r\nX: y", "a.test\n", "ipc.localhost."];
        for entry in wide.into_iter().chain(ours).chain(smuggled) {
            let (policy, faults) = declared(&json!({ RESOURCE: [entry] }));
            assert_eq!((policy.header(), faults.len()), (strict.clone(), 1), "{entry}");
        }
        for csp in [json!({ CONNECT: "https://a.test" }), json!({ "connect_domains": [] }), json!({ FRAME: [1] })] {
            assert_eq!(declared(&csp).1.len(), 1, "{csp}");
        }
    }

    #[test]
    fn a_wildcard_covers_subdomains_and_no_look_alike() {
        let (policy, _) = declared(&json!({ FRAME: ["https://*.a.test"], CONNECT: ["https://b.test"] }));
        let allows = |url| policy.allows_frame(&Url::parse(url).unwrap());
        assert!(allows("https://x.a.test/page"));
        assert!(!["https://xa.test", "https://x.a.test:8443", "https://b.test"].into_iter().any(allows));
    }
}
