use std::fs;

const GENERATED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/generated/api.ts");

#[test]
fn the_pages_types_are_current() {
    let current = merak_workbench::typescript();
    if std::env::var_os("MERAK_WRITE_TYPES").is_some() {
        fs::write(GENERATED, &current).unwrap();
    }
    assert!(fs::read_to_string(GENERATED).unwrap() == current, "ui/src/generated is stale: run `cargo xtask types`");
}
