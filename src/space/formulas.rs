//! The parts of a launch that are expressions in the names of a space.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::expression::{Expression, Failure};
use super::points::Point;
use super::values::Parameter;
use crate::launch::Launch;

/// Each part that is given here takes the place of the same part of a [`Launch`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchFormulas {
    pub global: Vec<String>,
    pub local: Vec<String>,
    pub grid: Vec<String>,
    pub block: Vec<String>,
    pub shared_bytes: Option<String>,
    pub args: BTreeMap<String, String>,
}

pub(super) struct CompiledLaunch {
    /// The global size, the local size, the grid and the block.
    sizes: Vec<Vec<Expression>>,
    shared_bytes: Option<Expression>,
    args: Vec<(String, Expression)>,
}

impl CompiledLaunch {
    pub fn new(formulas: &LaunchFormulas, parameters: &[Parameter]) -> Result<CompiledLaunch, String> {
        let LaunchFormulas { global, local, grid, block, shared_bytes, args } = formulas;
        let compile = |text: &String| Expression::new(text, parameters);
        let compile_sizes = |sizes: &Vec<String>| sizes.iter().map(compile).collect::<Result<Vec<_>, _>>();
        Ok(CompiledLaunch {
            sizes: [global, local, grid, block].into_iter().map(compile_sizes).try_collect()?,
            shared_bytes: shared_bytes.as_ref().map(compile).transpose()?,
            args: args.iter().map(|(name, text)| compile(text).map(|value| (name.clone(), value))).try_collect()?,
        })
    }

    pub fn names(&self, parameter: usize) -> bool {
        let args = self.args.iter().map(|(_, value)| value);
        let mut all = self.sizes.iter().flatten().chain(&self.shared_bytes).chain(args);
        all.any(|expression| expression.parameters.contains(&parameter))
    }

    pub fn sets_argument(&self, name: &str) -> bool {
        self.args.iter().any(|(argument, _)| argument == name)
    }

    pub fn apply(&self, mut launch: Launch, parameters: &[Parameter], point: &Point) -> Result<Launch, Failure> {
        let count = |expression: &Expression| {
            let whole = expression.whole_number(parameters, point)?;
            u64::try_from(whole).map_err(|_| Failure::Undefined(format!("`{}` is negative", expression.text)))
        };
        let places = [&mut launch.global, &mut launch.local, &mut launch.grid, &mut launch.block];
        for (place, sizes) in places.into_iter().zip(&self.sizes) {
            if !sizes.is_empty() {
                *place = sizes.iter().map(count).try_collect()?;
            }
        }
        if let Some(bytes) = &self.shared_bytes {
            launch.shared_bytes = Some(count(bytes)?);
        }
        for (name, value) in &self.args {
            launch.args.insert(name.clone(), value.whole_number(parameters, point)?);
        }
        Ok(launch)
    }
}

/// Splits `ceil_div(4096, X), Y` at the commas outside parentheses.
pub fn split_formulas(text: &str) -> Vec<String> {
    let mut depth = 0;
    let parts = text.split(|letter| {
        match letter {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0
    });
    parts.map(|part| part.trim().into()).collect()
}
