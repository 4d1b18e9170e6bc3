//! A bare task graph with its network, as DAGBench writes it. A task takes `cost / speed`, and a
//! dependency between two devices takes `size / speed` of their link.

use itertools::iproduct;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::problem::{Data, Device, Need, Network, Origin, PlanError, Problem, Task};

const MAX_FIGURE: f64 = 1e18;
/// DAGBench reads a link's speed of `null` as this. Its writer saves an infinite speed so.
const UNSTATED_LINK_SPEED: f64 = 1e9;
const PYTHON_NUMBERS: [&str; 3] = ["Infinity", "-Infinity", "NaN"];

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskGraph {
    pub task_graph: Tasks,
    pub network: Machines,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Tasks {
    pub tasks: Vec<Cost>,
    #[serde(default)]
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Machines {
    pub nodes: Vec<Speed>,
    #[serde(default)]
    pub edges: Vec<Connection>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Cost {
    pub name: String,
    #[serde(deserialize_with = "figure")]
    pub cost: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Dependency {
    pub source: String,
    pub target: String,
    #[serde(deserialize_with = "figure")]
    pub size: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Speed {
    pub name: String,
    #[serde(deserialize_with = "figure")]
    pub speed: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Connection {
    pub source: String,
    pub target: String,
    #[serde(deserialize_with = "link_speed")]
    #[schema(nullable)]
    pub speed: f64,
}

/// Finds things of one kind by their names.
pub struct Names<'a> {
    kind: &'static str,
    indices: FxHashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    pub fn new(kind: &'static str, names: impl IntoIterator<Item = &'a String>) -> Result<Self, PlanError> {
        let mut indices = FxHashMap::default();
        for (index, name) in names.into_iter().enumerate() {
            if indices.insert(name.as_str(), index).is_some() {
                return Err(PlanError(format!("the {kind} `{name}` is defined twice")));
            }
        }
        Ok(Names { kind, indices })
    }

    /// `user` is the place that has the name, for the message.
    pub fn find(&self, name: &str, user: impl std::fmt::Display) -> Result<usize, PlanError> {
        self.indices.get(name).copied().ok_or_else(|| PlanError(format!("unknown {} `{name}` in {user}", self.kind)))
    }
}

impl TaskGraph {
    pub fn problem(&self) -> Result<Problem, PlanError> {
        let costs = &self.task_graph.tasks;
        let dependencies = &self.task_graph.dependencies;
        let nodes = &self.network.nodes;
        Problem::check_size(costs.len(), dependencies.len(), nodes.len())?;
        let names = Names::new("task", costs.iter().map(|task| &task.name))?;
        for node in nodes {
            if node.speed != f64::INFINITY {
                check_range(node.speed, 1.0 / MAX_FIGURE, format_args!("the speed of `{}`", node.name))?;
            }
        }

        let mut tasks = Vec::new();
        for Cost { name, cost } in costs {
            check_range(*cost, 0.0, format_args!("the cost of `{name}`"))?;
            let seconds = nodes.iter().map(|node| cost / node.speed).collect();
            tasks.push(Task { name: name.clone(), seconds, needs: Vec::new() });
        }
        let mut data = Vec::new();
        for Dependency { source, target, size } in dependencies {
            let name = format!("{source} → {target}");
            let from = names.find(source, "a dependency")?;
            let to = names.find(target, "a dependency")?;
            check_range(*size, 0.0, format_args!("the size of `{name}`"))?;
            tasks[to].needs.push(Need { task: Some(from), data: Some(data.len()), delay: 0.0 });
            data.push(Data { name, bytes: *size, origin: Origin::Task(from), destination: None });
        }
        let devices = nodes.iter().enumerate().map(|(memory, node)| Device { name: node.name.clone(), memory });
        Problem::new(devices.collect(), self.network.mesh()?, tasks, data)
    }
}

impl Machines {
    /// Two devices with no link of their own are joined through others, one hop after another.
    fn mesh(&self) -> Result<Network, PlanError> {
        let count = self.nodes.len();
        let mut per_byte = self.direct_links()?;
        let mut routed = per_byte.clone();
        for (via, from, to) in iproduct!(0..count, 0..count, 0..count) {
            routed[from][to] = routed[from][to].min(routed[from][via] + routed[via][to]);
        }
        self.check_reach(&routed)?;
        for (from, to) in iproduct!(0..count, 0..count) {
            if per_byte[from][to].is_infinite() {
                per_byte[from][to] = routed[from][to];
            }
        }
        Ok(Network::Mesh(per_byte))
    }

    /// The time for a byte from each device to each other. It is infinite where they have no link.
    fn direct_links(&self) -> Result<Vec<Vec<f64>>, PlanError> {
        let names = Names::new("device", self.nodes.iter().map(|node| &node.name))?;
        let mut links = Vec::new();
        for Connection { source, target, speed } in self.edges.iter().filter(|link| link.source != link.target) {
            if speed.is_nan() || *speed < 0.0 {
                return Err(PlanError(format!("the link between `{source}` and `{target}` has the speed {speed}")));
            }
            links.push((names.find(source, "a link")?, names.find(target, "a link")?, 1.0 / speed));
        }

        let count = self.nodes.len();
        let mut direct = vec![vec![f64::INFINITY; count]; count];
        for (device, row) in direct.iter_mut().enumerate() {
            row[device] = 0.0;
        }
        // A link works both ways, unless the other way has one of its own.
        for &(from, to, per_byte) in &links {
            direct[to][from] = per_byte;
        }
        for &(from, to, per_byte) in &links {
            direct[from][to] = per_byte;
        }
        Ok(direct)
    }

    /// Names a device that is cut off from the best connected one.
    fn check_reach(&self, routed: &[Vec<f64>]) -> Result<(), PlanError> {
        let reach = |from: &usize| routed[*from].iter().filter(|per_byte| per_byte.is_finite()).count();
        let centre = (0..routed.len()).rev().max_by_key(reach).unwrap_or(0);
        for (other, node) in self.nodes.iter().enumerate() {
            if routed[centre][other].is_infinite() || routed[other][centre].is_infinite() {
                return Err(PlanError(format!(
                    "the device `{}` is unreachable: no links join it to `{}`",
                    node.name, self.nodes[centre].name
                )));
            }
        }
        Ok(())
    }
}

fn check_range(value: f64, least: f64, what: std::fmt::Arguments) -> Result<(), PlanError> {
    if !(least..=MAX_FIGURE).contains(&value) {
        return Err(PlanError(format!("{what} must be from {least:e} to {MAX_FIGURE:e}, not {value}")));
    }
    Ok(())
}

/// Python's `json` writes `Infinity` and `NaN` as bare words, which are not JSON. This puts them in quotes.
pub fn quote_python_numbers(json: &str) -> String {
    let mut quoted = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut is_escaped = false;
    let mut rest = json;
    while let Some(letter) = rest.chars().next() {
        if !is_in_string && let Some(word) = PYTHON_NUMBERS.iter().find(|word| rest.starts_with(**word)) {
            quoted.extend(["\"", word, "\""]);
            rest = &rest[word.len()..];
            continue;
        }
        if letter == '"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = letter == '\\' && !is_escaped;
        quoted.push(letter);
        rest = &rest[letter.len_utf8()..];
    }
    quoted
}

/// A number, or a string that holds one, such as `"Infinity"`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Figure {
    Number(f64),
    Text(String),
}

impl Figure {
    fn value<E: serde::de::Error>(self) -> Result<f64, E> {
        match self {
            Figure::Number(number) => Ok(number),
            Figure::Text(text) => text.trim().parse().map_err(|_| E::custom(format!("{text:?} is not a number"))),
        }
    }
}

fn figure<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Figure::deserialize(deserializer)?.value()
}

fn link_speed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match Option::<Figure>::deserialize(deserializer)? {
        Some(speed) => speed.value(),
        None => Ok(UNSTATED_LINK_SPEED),
    }
}
