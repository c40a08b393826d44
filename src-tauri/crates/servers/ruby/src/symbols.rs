//! Which words Ruby takes as a name.

const OPERATORS: &str = "[] []= + - * / % ** +@ -@ == === != =~ !~ ! < <= > >= <=> << >> & | ^ ~ `";

/// Whether a symbol can be written without quotes.
pub fn is_name(word: &str) -> bool {
    let name = word.trim_start_matches(['@', '$']);
    let name = name.strip_suffix(['?', '!', '=']).unwrap_or(name);
    let is_identifier = !name.is_empty() && name.chars().all(|c| c == '_' || c.is_alphanumeric());
    is_identifier
        || is_operator(word)
        || matches!(word.as_bytes(), [b'$', mark] if b"!@&~=/\\,;.<>*$?:+`".contains(mark))
}

pub fn is_operator(word: &str) -> bool {
    OPERATORS.split(' ').any(|operator| operator == word)
}
