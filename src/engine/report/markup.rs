//! Text inside a page's or a picture's markup.

/// Takes text that is already safe for a terminal.
pub fn html(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}
