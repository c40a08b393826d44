//! Merak's own servers, held to Merak's own rules.

use crate::support::Merak;

#[test]
fn check_finds_no_error_in_any_bundled_server() {
    let merak = Merak::new();
    let help = merak.run(&["serve", "--help"], &[]).ok().stdout;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = commands.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    for name in ["coffee", "compress", "rails", "ruby"] {
        assert!(names.contains(&name), "{name} is not in {help}");
    }
    for name in names {
        for protocol in ["auto", "2025-11-25"] {
            let target = ["--", "merak", "serve", name].map(String::from);
            let report = merak.run(&["check", "--json", "--protocol", protocol], &target).ok().json();
            let findings = report["findings"].as_array().unwrap();
            assert!(findings.iter().all(|finding| finding["severity"] != "error"), "{name}: {report}");
        }
    }
}
