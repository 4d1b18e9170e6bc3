//! Expands the table's patterns into names.

/// Calls `visit` with each name of a row, such as `vload2` and `vload4` for `vload{2,4}`.
pub fn for_each_name(patterns: &str, visit: &mut dyn FnMut(&str)) {
    for pattern in patterns.split_whitespace() {
        expand(&mut String::new(), pattern, visit);
    }
}

/// Visits each name that starts with `name` and goes on as `rest` says.
fn expand(name: &mut String, rest: &str, visit: &mut dyn FnMut(&str)) {
    let Some((plain, rest)) = rest.split_once('{') else {
        name.push_str(rest);
        return visit(name);
    };
    let (choices, rest) = rest.split_once('}').expect("the table's braces are balanced");
    name.push_str(plain);
    let length = name.len();
    for choice in choices.split(',') {
        name.truncate(length);
        name.push_str(choice);
        expand(name, rest, visit);
    }
}
