//! What the SVG charts share.

use svg::Document;
use svg::node::element::{Rectangle, Text};

pub const COLOURS: [&str; 6] = ["#8fbce6", "#f2b880", "#9ed3a8", "#e8a3b0", "#c3b1e1", "#e6d77f"];
/// The rough width of a letter in the labels' font.
pub const LETTER_WIDTH: f64 = 7.0;

pub fn sheet(width: f64, height: f64, title: &str) -> Document {
    let sheet = Document::new().set("viewBox", (0.0, 0.0, width, height)).set("width", width).set("height", height);
    let title = label(title, [12.0, 24.0], "start").set("font-size", 15).set("font-weight", "bold");
    sheet
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(rectangle([0.0; 2], [width, height], "#fff"))
        .add(title)
}

pub fn rectangle([x, y]: [f64; 2], [width, height]: [f64; 2], colour: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x as f32)
        .set("y", y as f32)
        .set("width", width as f32)
        .set("height", height as f32)
        .set("fill", colour)
}

pub fn label(text: &str, [x, y]: [f64; 2], anchor: &str) -> Text {
    Text::new(printable(text)).set("x", x as f32).set("y", y as f32).set("text-anchor", anchor)
}

/// Replaces the characters that XML has no escape for.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
