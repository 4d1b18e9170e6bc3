//! Arithmetic on whole numbers, in the names of a space. MiniJinja parses and evaluates it.

use std::sync::LazyLock;

use itertools::Itertools;
use minijinja::{Environment, ErrorKind};

use super::points::Point;
use super::values::Parameter;

const MAX_LENGTH: usize = 1000;
const FUNCTIONS: [&str; 4] = ["min", "max", "ceil_div", "round_up"];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "if", "else"];
/// The operators as they may be typed and as MiniJinja spells them. Each comes before any that it starts with.
const OPERATORS: [(&str, &str); 16] = [
    ("&&", "and"),
    ("||", "or"),
    ("!=", "!="),
    ("==", "=="),
    ("<=", "<="),
    (">=", ">="),
    ("**", "**"),
    ("//", "//"),
    ("/", "//"),
    ("!", "not"),
    ("<", "<"),
    (">", ">"),
    ("+", "+"),
    ("-", "-"),
    ("*", "*"),
    ("%", "%"),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.add_function("min", |a: i64, b: i64| a.min(b));
    environment.add_function("max", |a: i64, b: i64| a.max(b));
    environment
        .add_function("ceil_div", |a: u64, b: u64| a.checked_next_multiple_of(b).map(|a| a / b).ok_or_else(undefined));
    environment.add_function("round_up", |a: u64, b: u64| a.checked_next_multiple_of(b).ok_or_else(undefined));
    environment
});

pub struct Expression {
    pub text: String,
    /// The indices of the parameters that it names, in rising order.
    pub parameters: Vec<usize>,
    compiled: minijinja::Expression<'static, 'static>,
}

/// Why an expression has no value for a candidate.
pub enum Failure {
    /// It divides by zero or overflows, which other values may not.
    Undefined(String),
    /// No values would help.
    Malformed(String),
}

impl Expression {
    pub fn new(text: &str, parameters: &[Parameter]) -> Result<Expression, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("an expression may have at most {MAX_LENGTH} characters"));
        }
        let bad = |problem: String| format!("in `{text}`: {problem}");
        let (translated, named) = translate(text, parameters).map_err(bad)?;
        let compiled = ENVIRONMENT.compile_expression_owned(translated).map_err(|error| bad(describe(&error)))?;
        Ok(Expression { text: text.into(), parameters: named, compiled })
    }

    /// `point` need only reach as far as the last parameter that is named.
    pub fn holds(&self, parameters: &[Parameter], point: &Point) -> Result<bool, Failure> {
        Ok(self.evaluate(parameters, point)?.is_true())
    }

    pub fn whole_number(&self, parameters: &[Parameter], point: &Point) -> Result<i64, Failure> {
        let value = self.evaluate(parameters, point)?;
        value.as_i64().ok_or_else(|| Failure::Undefined(format!("`{}` is no whole number of 64 bits", self.text)))
    }

    fn evaluate(&self, parameters: &[Parameter], point: &Point) -> Result<minijinja::Value, Failure> {
        let binding = |&index: &usize| (variable(index), point.value(parameters, index).as_whole());
        let bindings = minijinja::Value::from_pairs(self.parameters.iter().map(binding));
        self.compiled.eval(bindings).map_err(|error| {
            let problem = format!("in `{}`: {}", self.text, describe(&error));
            if error.kind() == ErrorKind::InvalidOperation {
                Failure::Undefined(problem)
            } else {
                Failure::Malformed(problem)
            }
        })
    }
}

/// Spells an expression for MiniJinja, and finds the parameters in it. Only arithmetic gets through: with strings
/// or tuples, a few characters could ask for gigabytes.
fn translate(text: &str, parameters: &[Parameter]) -> Result<(String, Vec<usize>), String> {
    let mut tokens: Vec<String> = Vec::new();
    let mut named = Vec::new();
    // For each open parenthesis, whether it belongs to a function.
    let mut parentheses = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.find(|letter| !is_name_letter(letter)).unwrap_or(rest.len())];
        let operator = OPERATORS.iter().find(|(typed, _)| rest.starts_with(typed));
        let (typed, translated) = if first.is_ascii_digit() || KEYWORDS.contains(&word) {
            (word, word.to_owned())
        } else if !word.is_empty() && rest[word.len()..].trim_start().starts_with('(') {
            (word, function(word)?)
        } else if !word.is_empty() {
            let index = whole_parameter(word, parameters)?;
            named.push(index);
            (word, variable(index))
        } else if let Some(&(typed, translated)) = operator {
            (typed, translated.to_owned())
        } else {
            match first {
                '(' => parentheses.push(tokens.last().is_some_and(|last| FUNCTIONS.contains(&last.as_str()))),
                ')' => drop(parentheses.pop()),
                ',' if parentheses.last() == Some(&true) => {}
                '=' => return Err("write `==` to compare".into()),
                '.' => return Err("only whole numbers can be used".into()),
                _ => return Err(format!("`{first}` is no operator")),
            }
            (&rest[..1], first.to_string())
        };
        tokens.push(translated);
        rest = rest[typed.len()..].trim_start();
    }
    Ok((tokens.join(" "), named.into_iter().sorted().dedup().collect()))
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn function(name: &str) -> Result<String, String> {
    if !FUNCTIONS.contains(&name) {
        return Err(format!("there is no function `{name}`; the functions are {}", FUNCTIONS.join(", ")));
    }
    Ok(name.into())
}

fn whole_parameter(name: &str, parameters: &[Parameter]) -> Result<usize, String> {
    let Some(index) = parameters.iter().position(|parameter| parameter.name == name) else {
        let known = parameters.iter().map(|parameter| &parameter.name).join(", ");
        return Err(format!("`{name}` does not vary; the names are {known}"));
    };
    match parameters[index].values.iter().find(|value| value.as_whole().is_none()) {
        Some(text) => Err(format!("`{name}` has the value `{text}`, and only whole numbers can be used")),
        None => Ok(index),
    }
}

/// The user's own name could be one of MiniJinja's words, such as `in` or `none`.
fn variable(parameter: usize) -> String {
    format!("p{parameter}")
}

fn undefined() -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, "the divisor is zero, or the result too large")
}

fn describe(error: &minijinja::Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), String::from)
}
