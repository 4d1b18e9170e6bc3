//! A space that has been checked, with its candidates as points: listing them, drawing one, and finding neighbours.

use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rand::Rng;
use rand::seq::SliceRandom;

use super::expression::{Expression, Failure, is_name_letter};
use super::formulas::CompiledLaunch;
use super::values::{Parameter, Value, Values};
use super::{ListedCandidate, Space};
use crate::launch::{Launch, Scalar};
use crate::system::deadline::{Deadline, Stopped};

const MAX_PARAMETERS: usize = 64;
const MAX_VALUES: usize = 4096;
/// The most conditions, and the most expressions in a launch.
const MAX_EXPRESSIONS: usize = 256;
/// A space that takes more steps than this to list is sampled without being counted.
const MAX_LISTING_STEPS: usize = 1 << 20;

/// For each parameter, the index of its value. Points sort as the user listed the values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(Vec<u16>);

pub struct Points {
    pub parameters: Vec<Parameter>,
    /// For each parameter, the conditions that can be decided once it and those before it have values.
    conditions: Vec<Vec<Expression>>,
    launch: CompiledLaunch,
    /// Where the caller listed the candidates, there are no others.
    listed: Option<HashMap<Point, ListedCandidate>>,
}

/// The candidates in their order, as far as they were listed.
pub(super) struct Listing {
    pub points: Vec<Point>,
    pub is_complete: bool,
}

#[derive(Debug)]
pub enum SpaceError {
    Malformed(String),
    Stopped(Stopped),
}

impl Point {
    pub fn value<'a>(&self, parameters: &'a [Parameter], parameter: usize) -> &'a Value {
        &parameters[parameter].values[usize::from(self.0[parameter])]
    }
}

impl Points {
    pub fn new(space: &Space) -> Result<Points, String> {
        let parameters = match (&space.parameters[..], &space.listed[..]) {
            ([], []) => return Err("nothing varies; give a name and its values".into()),
            (parameters, []) => parameters.to_vec(),
            ([], listed) => parameters_of(listed)?,
            _ => return Err("give either names to vary or a list of candidates".into()),
        };
        check(&parameters)?;
        let formulas = &space.launch;
        let sizes = [&formulas.global, &formulas.local, &formulas.grid, &formulas.block].map(Vec::len);
        if space.conditions.len().max(sizes.iter().sum::<usize>() + formulas.args.len()) > MAX_EXPRESSIONS {
            return Err(format!("the conditions and the launch may each have at most {MAX_EXPRESSIONS} expressions"));
        }

        let mut conditions = parameters.iter().map(|_| Vec::new()).collect_vec();
        for text in &space.conditions {
            let condition = Expression::new(text, &parameters)?;
            conditions[condition.parameters.last().copied().unwrap_or(0)].push(condition);
        }
        let launch = CompiledLaunch::new(formulas, &parameters)?;
        let listed = (!space.listed.is_empty()).then(|| by_point(&space.listed, &parameters)).transpose()?;
        Ok(Points { parameters, conditions, launch, listed })
    }

    pub fn values(&self, point: &Point) -> Values {
        let named = |index: usize| (self.parameters[index].name.clone(), point.value(&self.parameters, index).clone());
        Values((0..self.parameters.len()).map(named).collect())
    }

    /// The candidate's own launch, on top of the `shared` one.
    pub fn launch(&self, point: &Point, shared: &Launch) -> Result<Launch, String> {
        let own = self.listed.as_ref().and_then(|listed| listed.get(point));
        let launch = own.map_or_else(|| shared.clone(), |own| own.launch.clone().or(shared));
        let launch = self.launch.apply(launch, &self.parameters, point);
        launch.map_err(|(Failure::Undefined(problem) | Failure::Malformed(problem))| problem)
    }

    /// The arguments that the candidate gives by position.
    pub fn arguments(&self, point: &Point) -> &[Option<Scalar>] {
        self.listed.as_ref().and_then(|listed| listed.get(point)).map_or(&[], |own| &own.arguments)
    }

    pub fn is_listed(&self) -> bool {
        self.listed.is_some()
    }

    /// Whether an expression of the launch names the parameter.
    pub fn is_in_launch(&self, parameter: usize) -> bool {
        self.launch.names(parameter)
    }

    /// Whether it has the name of one of the kernel's arguments, as in `--arg rows=rows`.
    pub fn is_argument(&self, parameter: usize) -> bool {
        self.launch.sets_argument(&self.parameters[parameter].name)
    }

    pub(super) fn list(&self, deadline: &Deadline) -> Result<Listing, SpaceError> {
        if let Some(listed) = &self.listed {
            let points = self.allowed_among(listed.keys().cloned().sorted(), deadline)?;
            return Ok(Listing { points, is_complete: true });
        }
        // A value that breaks a condition rules out all that would follow it, so those are never visited.
        let mut points = Vec::new();
        let mut unvisited = vec![Point::default()];
        let mut steps = 0;
        while let Some(start) = unvisited.pop() {
            let Some(next) = self.parameters.get(start.0.len()) else {
                points.push(start);
                continue;
            };
            deadline.check()?;
            steps += next.values.len();
            if steps > MAX_LISTING_STEPS {
                return Ok(Listing { points, is_complete: false });
            }
            for value in (0..next.values.len() as u16).rev() {
                unvisited.extend(self.extended(&start, value)?);
            }
        }
        Ok(Listing { points, is_complete: true })
    }

    /// Gives each parameter in turn a random value that the conditions allow. There is none after a dead end.
    pub(super) fn draw(&self, random: &mut impl Rng) -> Result<Option<Point>, SpaceError> {
        let mut point = Point::default();
        for parameter in &self.parameters {
            let mut values = (0..parameter.values.len() as u16).collect_vec();
            values.shuffle(random);
            let allowed = values.into_iter().find_map(|value| self.extended(&point, value).transpose());
            let Some(longer) = allowed.transpose()? else { return Ok(None) };
            point = longer;
        }
        Ok(Some(point))
    }

    /// The candidates that differ from this one in one value, by at most `reach` places in its list.
    pub(super) fn neighbours(&self, point: &Point, reach: u16, deadline: &Deadline) -> Result<Vec<Point>, SpaceError> {
        let mut neighbours = Vec::new();
        for (index, parameter) in self.parameters.iter().enumerate() {
            let own = point.0[index];
            let last = (own + reach).min(parameter.values.len() as u16 - 1);
            for value in (own.saturating_sub(reach)..=last).filter(|&value| value != own) {
                let mut neighbour = point.clone();
                neighbour.0[index] = value;
                neighbours.push(neighbour);
            }
        }
        neighbours.retain(|neighbour| self.listed.as_ref().is_none_or(|listed| listed.contains_key(neighbour)));
        self.allowed_among(neighbours, deadline)
    }

    fn allowed_among(
        &self,
        points: impl IntoIterator<Item = Point>,
        deadline: &Deadline,
    ) -> Result<Vec<Point>, SpaceError> {
        let mut allowed = Vec::new();
        for point in points {
            deadline.check()?;
            if self.all_hold(self.conditions.iter().flatten(), &point)? {
                allowed.push(point);
            }
        }
        Ok(allowed)
    }

    /// `start` with a value for the next parameter, if no condition forbids that.
    fn extended(&self, start: &Point, value: u16) -> Result<Option<Point>, SpaceError> {
        let point = Point([&start.0[..], &[value]].concat());
        Ok(self.all_hold(&self.conditions[start.0.len()], &point)?.then_some(point))
    }

    /// A condition that divides by zero does not hold.
    fn all_hold<'a>(
        &self,
        conditions: impl IntoIterator<Item = &'a Expression>,
        point: &Point,
    ) -> Result<bool, SpaceError> {
        for condition in conditions {
            match condition.holds(&self.parameters, point) {
                Ok(true) => {}
                Ok(false) | Err(Failure::Undefined(_)) => return Ok(false),
                Err(Failure::Malformed(problem)) => return Err(SpaceError::Malformed(problem)),
            }
        }
        Ok(true)
    }
}

impl From<Stopped> for SpaceError {
    fn from(stopped: Stopped) -> SpaceError {
        SpaceError::Stopped(stopped)
    }
}

fn check(parameters: &[Parameter]) -> Result<(), String> {
    if parameters.len() > MAX_PARAMETERS {
        return Err(format!("at most {MAX_PARAMETERS} names may vary"));
    }
    if let Some(name) = parameters.iter().map(|parameter| &parameter.name).duplicates().next() {
        return Err(format!("`{name}` is given twice; list all of its values at once"));
    }
    for Parameter { name, values } in parameters {
        if !name.starts_with(|first: char| !first.is_ascii_digit()) || !name.chars().all(is_name_letter) {
            return Err(format!("`{name}` is no name for a macro"));
        }
        if !(1..=MAX_VALUES).contains(&values.len()) {
            return Err(format!("`{name}` must have from 1 to {MAX_VALUES} values"));
        }
        if let Some(value) = values.iter().duplicates().next() {
            return Err(format!("`{name}` has the value {value} twice"));
        }
        if values.contains(&Value::Text(String::new())) {
            return Err(format!("`{name}` has an empty value"));
        }
    }
    Ok(())
}

/// The names of the first candidate, each with the values that any has for it.
fn parameters_of(listed: &[ListedCandidate]) -> Result<Vec<Parameter>, String> {
    let names = listed[0].values.0.iter().map(|(name, _)| name).collect_vec();
    if !(1..=MAX_PARAMETERS).contains(&names.len()) {
        return Err(format!("a candidate must have from 1 to {MAX_PARAMETERS} values"));
    }
    let mut values = vec![IndexSet::new(); names.len()];
    for (candidate, number) in listed.iter().zip(1..) {
        let own: Option<Vec<&Value>> = names.iter().map(|name| candidate.values.get(name)).collect();
        let Some(own) = own.filter(|_| candidate.values.0.len() == names.len()) else {
            return Err(format!("candidate {number} has other names than the first"));
        };
        for (known, value) in values.iter_mut().zip(own) {
            known.insert(value.clone());
        }
    }
    let parameter = |(name, values): (&String, IndexSet<Value>)| Parameter {
        name: name.clone(),
        values: values.into_iter().collect(),
    };
    Ok(names.into_iter().zip(values).map(parameter).collect())
}

/// `parameters` are those of these candidates.
fn by_point(listed: &[ListedCandidate], parameters: &[Parameter]) -> Result<HashMap<Point, ListedCandidate>, String> {
    let mut candidates = HashMap::new();
    for candidate in listed {
        let values = &candidate.values;
        let index = |parameter: &Parameter| {
            let own = values.get(&parameter.name);
            parameter.values.iter().position(|value| Some(value) == own).unwrap_or_default() as u16
        };
        if candidates.insert(Point(parameters.iter().map(index).collect()), candidate.clone()).is_some() {
            return Err(format!("the candidate {values} is listed twice"));
        }
    }
    Ok(candidates)
}
