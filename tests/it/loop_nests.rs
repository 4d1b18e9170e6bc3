//! Seeded random loop nests, counted by the analysis and by a plain interpreter.

use kerncast::internals::model::Random;
use kerncast::internals::workload::Operation;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{count, kernel, launch, relative_error, say};

const NESTS: u64 = 400;
/// The names of the values that exist before any loop: the id, the local id, two arguments and the global size.
const GIVEN: [&str; 5] = ["i", "lid", "n", "m", "size"];

#[derive(Clone)]
enum Expression {
    Constant(i64),
    Variable(usize),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

enum Statement {
    Store,
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// The start, the condition and the next value of a new variable.
    For([Expression; 3], Vec<Statement>),
    BreakIf(Expression),
    ReturnIf(Expression),
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Return,
}

fn binary(operator: &'static str, a: Expression, b: Expression) -> Expression {
    Expression::Binary(operator, a.into(), b.into())
}

fn random_value(random: &mut Random, variables: usize) -> Expression {
    let variable = Expression::Variable(random.random_range(0..variables));
    let small = Expression::Constant(random.random_range(2..9));
    match random.random_range(0..8) {
        0 => small,
        1 => binary("+", variable, small),
        2 => binary("/", variable, small),
        3 => binary("%", variable, small),
        4 => binary(
            ["min", "max"].choose(random).unwrap(),
            variable,
            Expression::Variable(random.random_range(0..variables)),
        ),
        _ => variable,
    }
}

fn random_condition(random: &mut Random, variables: usize) -> Expression {
    let value = random_value(random, variables);
    match random.random_range(0..3) {
        0 => binary("==", binary("%", value, Expression::Constant(random.random_range(2..5))), Expression::Constant(0)),
        _ => binary(["<", ">="].choose(random).unwrap(), value, random_value(random, variables)),
    }
}

fn random_block(random: &mut Random, variables: usize, depth: usize) -> Vec<Statement> {
    use Expression::{Constant, Variable};
    let statement = |random: &mut Random| match random.random_range(0..if depth == 0 { 1 } else { 12 }) {
        0 => Statement::Store,
        1..=3 => Statement::If(
            random_condition(random, variables),
            random_block(random, variables, depth - 1),
            random_block(random, variables, depth - 1),
        ),
        4 if variables > GIVEN.len() => Statement::BreakIf(random_condition(random, variables)),
        4 | 5 => Statement::ReturnIf(binary(">=", Variable(0), random_value(random, variables))),
        _ => {
            let own = Variable(variables);
            let start = random_value(random, variables);
            let bound = random_value(random, variables);
            let header = match random.random_range(0..5) {
                0 => [bound, binary(">", own.clone(), Constant(0)), binary("/", own, Constant(2))],
                1 => [Constant(1), binary("<", own.clone(), bound), binary("*", own, Constant(2))],
                2 => [start, binary("<", own.clone(), binary("*", bound, Constant(3))), binary("+", own, Variable(4))],
                3 => [start, binary("<", own.clone(), bound), binary("+", own, Constant(random.random_range(1..4)))],
                _ => [Constant(0), binary("<", own.clone(), bound), binary("+", own, Constant(1))],
            };
            Statement::For(header, random_block(random, variables + 1, depth - 1))
        }
    };
    (0..random.random_range(1..3)).map(|_| statement(random)).chain([Statement::Store]).collect()
}

impl Expression {
    fn text(&self) -> String {
        match self {
            Expression::Constant(value) => value.to_string(),
            Expression::Variable(index) => {
                GIVEN.get(*index).map_or_else(|| format!("v{index}"), |name| name.to_string())
            }
            Expression::Binary(call @ ("min" | "max"), a, b) => format!("{call}({}, {})", a.text(), b.text()),
            Expression::Binary(operator, a, b) => format!("({} {operator} {})", a.text(), b.text()),
        }
    }

    fn value(&self, variables: &[i64]) -> i64 {
        let (operator, a, b) = match self {
            Expression::Constant(value) => return *value,
            Expression::Variable(index) => return variables[*index],
            Expression::Binary(operator, a, b) => (*operator, a.value(variables), b.value(variables)),
        };
        match operator {
            "+" => a + b,
            "*" => a * b,
            "/" => a / b,
            "%" => a % b,
            "min" => a.min(b),
            "max" => a.max(b),
            "==" => (a == b).into(),
            "<" => (a < b).into(),
            ">" => (a > b).into(),
            _ => (a >= b).into(),
        }
    }
}

fn text(block: &[Statement], variables: usize) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Store => "*y = 1;\n".into(),
        Statement::If(condition, then, otherwise) => {
            format!(
                "if {} {{\n{}}} else {{\n{}*y = 2;\n}}\n",
                condition.text(),
                text(then, variables),
                text(otherwise, variables)
            )
        }
        Statement::For([start, condition, next], body) => {
            let start = start.text();
            let condition = condition.text();
            let next = next.text();
            format!(
                "for (int v{variables} = {start}; {condition}; v{variables} = {next}) {{\n{}}}\n",
                text(body, variables + 1)
            )
        }
        Statement::BreakIf(condition) => format!("if {} break;\n", condition.text()),
        Statement::ReturnIf(condition) => format!("if {} return;\n", condition.text()),
    };
    block.iter().map(statement).collect()
}

fn run(block: &[Statement], variables: &mut Vec<i64>, stores: &mut u64) -> Flow {
    for statement in block {
        let flow = match statement {
            Statement::Store => {
                *stores += 1;
                Flow::Next
            }
            Statement::If(condition, then, _) if condition.value(variables) != 0 => run(then, variables, stores),
            Statement::If(_, _, otherwise) => {
                let flow = run(otherwise, variables, stores);
                *stores += u64::from(flow == Flow::Next);
                flow
            }
            Statement::For([start, condition, next], body) => {
                variables.push(start.value(variables));
                let mut flow = Flow::Next;
                while flow == Flow::Next && condition.value(variables) != 0 {
                    flow = run(body, variables, stores);
                    *variables.last_mut().unwrap() = next.value(variables);
                }
                variables.pop();
                if flow == Flow::Return { flow } else { Flow::Next }
            }
            Statement::BreakIf(condition) if condition.value(variables) != 0 => Flow::Break,
            Statement::ReturnIf(condition) if condition.value(variables) != 0 => Flow::Return,
            _ => Flow::Next,
        };
        if flow != Flow::Next {
            return flow;
        }
    }
    Flow::Next
}

#[test]
fn random_nests_match_an_interpreter() {
    let mut errors = Vec::new();
    for seed in 0..NESTS {
        let mut random = Random::seed_from_u64(seed);
        let nest = random_block(&mut random, GIVEN.len(), 3);
        let group = 1 << random.random_range(2..6);
        let n = random.random_range(10..150);
        let m = random.random_range(1..20);
        let size = group * random.random_range(1..7);
        let mut stores = 0;
        for item in 0..size {
            run(&nest, &mut vec![item, item % group, n, m, size], &mut stores);
        }
        let source = format!(
            "kernel void k(global volatile float *y, int n, int m) {{
             int i = get_global_id(0), lid = get_local_id(0), size = get_global_size(0);\n{}}}",
            text(&nest, GIVEN.len())
        );
        let launch = launch(&[size as u64], &[group as u64], &[("n", n as f64), ("m", m as f64)]);
        let counted = count(&kernel(&source), &launch).total[Operation::GlobalWriteBytes] / 4.0;
        errors.push((
            relative_error(counted, stores as f64),
            format!("seed {seed}: {counted} against {stores} for {launch:?}\n{source}"),
        ));
    }
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    let within = |limit: f64| errors.partition_point(|(error, _)| *error <= limit) as f64 / NESTS as f64;
    let (worst, case) = errors.last().unwrap();
    say(&format!(
        "random nests: {:.1}% exact, {:.1}% within 2%, worst {:.1}%",
        100.0 * within(1e-9),
        100.0 * within(0.02),
        100.0 * worst
    ));
    assert!(within(0.02) >= 0.95 && *worst < 0.25, "{case}");
}
