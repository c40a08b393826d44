//! Reading each app's resource as a host would, for the rules that need no window.

use std::collections::HashSet;

use merak_analysis::findings::{RuleGroup, rule_named, rules};
use merak_client::catalog::ItemKind;
use merak_wire::Json;
use merak_wire::text::counted;

use super::prober::{Probed, Prober};
use crate::apps::page;

impl Prober<'_> {
    pub async fn read_apps(&self) {
        let (catalog, mut seen) = (self.catalog(), HashSet::new());
        let (mut findings, mut is_any_unread) = (Vec::new(), false);
        for tool in &catalog.listing(ItemKind::Tool).items {
            let meta = tool.raw.json().get("_meta").unwrap_or(Json::EMPTY_OBJECT);
            let Some(uri) = page::uri_of(tool) else { continue };
            // Many tools may share an app, and differ only in what they wrongly declare for it.
            if seen.insert((uri, meta.at(&["ui", "csp"]).or(meta.at(&["ui", "permissions"])).is_some())) {
                let read = page::read(self.connection(), tool).await.map(|(_, remarks)| remarks);
                is_any_unread |= read.is_err();
                findings.extend(read.unwrap_or_else(|why| vec![why]));
            }
        }
        for finding in findings {
            rule_named(&finding.rule).inspect(|rule| self.conclude(rule, None, Probed::Failed(finding)));
        }
        let apps = seen.into_iter().map(|(uri, _)| uri).collect::<HashSet<_>>().len();
        for rule in rules().filter(|rule| rule.group == RuleGroup::Apps && rule.is_probed()) {
            let probed = match apps {
                0 => Probed::NotApplicable("No tool has an app".into()),
                _ if is_any_unread => Probed::NotRun("An app could not be read".into()),
                _ => Probed::Passed(format!("Read {}", counted(apps, "app"))),
            };
            self.conclude(rule, None, probed);
        }
    }
}
