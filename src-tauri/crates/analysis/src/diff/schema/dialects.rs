//! Keywords that are no part of JSON Schema, but that pydantic and OpenAPI write and their servers enforce.

use super::decimal::Decimal;
use crate::json;

/// Pydantic leaves a bound under its own name where it stands on a union or a validator.
const BOUNDS: [(&str, &str); 5] = [
    ("ge", "minimum"),
    ("gt", "exclusiveMinimum"),
    ("le", "maximum"),
    ("lt", "exclusiveMaximum"),
    ("multiple_of", "multipleOf"),
];

const NULLABLE_TYPES: [&str; 6] = [
    r#"["array","null"]"#,
    r#"["boolean","null"]"#,
    r#"["integer","null"]"#,
    r#"["number","null"]"#,
    r#"["object","null"]"#,
    r#"["string","null"]"#,
];

/// Which of these keywords count. Servers and clients differ in that.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub bounds: bool,
    pub discriminator: bool,
    pub nullable: bool,
}

impl Dialect {
    pub const WHOLE: Self = Self { bounds: true, discriminator: true, nullable: true };

    /// A schema's keywords in the standard's words. Of `discriminator`, only the name of its property is left.
    pub fn keywords<'s, 'a>(self, schema: &'s json::Object<'a>) -> impl Iterator<Item = (&'s str, &'a str)> {
        schema.members().filter_map(move |(key, text)| match key {
            "discriminator" => Some((key, schema.object(key).raw("propertyName").filter(|_| self.discriminator)?)),
            "type" if self.nullable && schema.raw("nullable") == Some("true") => {
                Some((key, NULLABLE_TYPES.into_iter().find(|types| types[1..].starts_with(text)).unwrap_or(text)))
            }
            _ => {
                let standard = BOUNDS.into_iter().find(|(own, _)| *own == key).map(|(_, standard)| standard);
                let is_free = |standard: &&str| schema.raw(standard).is_none() && Decimal::parse(text).is_some();
                Some((standard.filter(|_| self.bounds).filter(is_free).unwrap_or(key), text))
            }
        })
    }
}
