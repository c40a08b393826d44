//! Starting a stdio server as a host would: with the variables that it passes on, and in its folder.

use std::collections::HashMap;
use std::ffi::OsString;

use merak_analysis::findings::rules::{HOST_ENVIRONMENT, HOST_FOLDER};
use merak_analysis::findings::{HostStart, Rule};
use merak_base::{Failure, Result};
use merak_client::ConnectManner;
use merak_profiles::Profile;
use merak_wire::text::{clip, counted};

use super::connections::SecondClient;
use super::prober::{Probed, Prober, Visited, explain, tool_names};

impl Prober<'_> {
    pub async fn start_as_hosts(&self, second: &SecondClient) {
        // Several hosts pass on the same variables, and one start does for all of them.
        let mut starts: HashMap<Vec<OsString>, Result<Visited>> = HashMap::new();
        let hosts = if self.is_stdio() { &self.options.hosts[..] } else { &[] };
        for host in hosts {
            let start = HostStart::of(host);
            let (environment, folder) = match second.obstacle {
                Some(why) => (Probed::NotRun(why.into()), Probed::NotRun(why.into())),
                None => (
                    self.start_with_variables(host, &start, &mut starts).await,
                    self.start_in_folder(host, &start).await,
                ),
            };
            self.conclude_for(Some(host), &HOST_ENVIRONMENT, None, environment);
            self.conclude_for(Some(host), &HOST_FOLDER, None, folder);
        }
    }

    async fn start_with_variables(
        &self,
        host: &str,
        start: &HostStart,
        starts: &mut HashMap<Vec<OsString>, Result<Visited>>,
    ) -> Probed {
        if !start.limits_environment() {
            return Probed::NotApplicable(format!("{host} is not known to keep variables back"));
        }
        let Profile { env, inherited, .. } = self.profile();
        let is_in_config =
            |name: &str| env.contains_key(name) || inherited.pass_env.iter().any(|passed| passed == name);
        // Merak's own variables say where its bundled servers keep their data, and a check must not move that.
        let is_withheld = |name: &str| start.withholds(name) && !name.starts_with("MERAK_") && !is_in_config(name);
        let inherited = std::env::vars_os().map(|(name, _)| name);
        let withheld: Vec<_> = inherited.filter(|name| is_withheld(&name.to_string_lossy())).collect();
        if !starts.contains_key(&withheld) {
            let manner = ConnectManner { withheld_variables: withheld.clone(), ..ConnectManner::default() };
            starts.insert(withheld.clone(), self.visit(self.profile().clone(), manner).await);
        }
        let visited = &starts[&withheld];
        let named = visited.as_ref().err().and_then(|failure| variable_named_in(failure, &withheld));
        let lacking = named.unwrap_or_else(|| format!("{} of this shell", counted(withheld.len(), "variable")));
        self.compare(&HOST_ENVIRONMENT, &format!("without {lacking}, which {host} does not pass on"), visited)
    }

    async fn start_in_folder(&self, host: &str, start: &HostStart) -> Probed {
        let (empty_folder, how) = if start.has_unknown_folder {
            match tempfile::tempdir() {
                Ok(folder) => (Some(folder), format!("in another folder, as {host} may start it")),
                Err(error) => return Probed::NotRun(format!("No empty folder could be made: {error}")),
            }
        } else if !start.ignores_folder {
            return Probed::NotApplicable(format!("{host} is not known to choose the folder"));
        } else if self.profile().cwd.is_none() {
            return Probed::Passed(format!("The server sets no cwd, which {host} would ignore"));
        } else {
            (None, format!("in the present folder, as {host} ignores cwd"))
        };
        let cwd = empty_folder.as_ref().map(|folder| folder.path().display().to_string());
        let visited = self.visit(Profile { cwd, ..self.profile().clone() }, ConnectManner::default()).await;
        self.compare(&HOST_FOLDER, &how, &visited)
    }

    /// `how` follows "Started" in a sentence.
    fn compare(&self, rule: &Rule, how: &str, visited: &Result<Visited>) -> Probed {
        let tools = match visited {
            Ok(visited) => visited.tools.iter().collect::<std::collections::HashSet<_>>(),
            Err(failure) => {
                return Probed::failed(rule, format!("Started {how}, the server fails. {}", explain(failure)));
            }
        };
        let lost: Vec<_> = tool_names(&self.catalog()).into_iter().filter(|name| !tools.contains(name)).collect();
        if lost.is_empty() {
            return Probed::Passed(format!("Started {how}, the server lists the same tools"));
        }
        let (count, names) = (counted(lost.len(), "tool"), lost.join(", "));
        Probed::failed(rule, format!("Started {how}, the server loses {count}: {}", clip(&names, 200)))
    }
}

fn variable_named_in(failure: &Failure, withheld: &[OsString]) -> Option<String> {
    let lines = failure.detail.iter().rev().chain([&failure.message]);
    let mut words = lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    // A shell sets `_` by itself, and no server asks for it.
    words.find(|word| word.len() > 1 && withheld.iter().any(|name| name == word)).map(Into::into)
}
