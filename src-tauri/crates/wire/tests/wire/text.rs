use merak_wire::text::excerpt;

#[test]
fn an_excerpt_is_one_printable_line_of_so_many_characters() {
    for (bytes, shown) in [
        (&b"four\r\n"[..], "four"),
        (b"fourth", "four…"),
        ("äöüß".as_bytes(), "äöüß"),
        ("äöüßé".as_bytes(), "äöüß…"),
        (b"a\tb\n", "a b"),
        (b"a\x1bb", "a\\u001bb"),
        (b"a\x7f", "a\\u007f"),
        (b"a\xff", "a\u{fffd}"),
        (b" \n", ""),
    ] {
        assert_eq!(excerpt(bytes, 4), shown);
    }
}
