//! Which of Merak's own variables a server's process gets. Those with a secret stay behind unless the profile names them.

use merak_wire::secrets;

use super::Profile;

impl Profile {
    /// The variables that the server's process does not inherit, in the order of their names.
    pub fn withheld_variables(&self) -> Vec<String> {
        let mut names: Vec<_> = self.variables_with_secrets().map(|(name, _)| name).collect();
        names.retain(|name| !self.passes_on(name) && !self.env.keys().any(|own| is_same_name(own, name)));
        names.sort();
        names
    }

    /// The variables with secrets that the server's process inherits.
    pub(super) fn passed_variables(&self) -> Vec<String> {
        self.variables_with_secrets().map(|(name, _)| name).filter(|name| self.passes_on(name)).collect()
    }

    /// What the process inherits and may print, by name. What is withheld is left out, so no marker can bring it in.
    pub(super) fn inherited_secrets(&self) -> Vec<(String, String)> {
        let secrets_of = |(name, value): (String, String)| {
            let found = secrets::in_setting(&name, &value).into_iter();
            found.map(move |secret| (name.clone(), value[secret.range].to_owned()))
        };
        self.variables_with_secrets().filter(|(name, _)| self.passes_on(name)).flat_map(secrets_of).collect()
    }

    fn variables_with_secrets(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.command.as_ref().map(|_| std::env::vars_os()).into_iter().flatten();
        let readable =
            variables.filter_map(|(name, value)| Some((name.into_string().ok()?, value.display().to_string())));
        readable.filter(|(name, value)| !secrets::in_setting(name, value).is_empty())
    }

    /// A profile names a variable in `passEnv`, in a reference, or as in `docker run -e NAME` and `sh -c 'run $NAME'`.
    fn passes_on(&self, name: &str) -> bool {
        let texts = self.args.iter().chain(self.env.values());
        let mut words =
            texts.flat_map(|text| text.split(|character: char| !character.is_alphanumeric() && character != '_'));
        self.inherited.inherits_everything
            || self.inherited.pass_env.iter().any(|passed| is_same_name(passed, name))
            || words.any(|word| word == name)
    }
}

fn is_same_name(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}
