//! A plan beside the simpler ways to run the same tasks.

use super::{Problem, Schedule, Stream};
use crate::system::deadline::{Deadline, Stopped};

pub struct Comparison {
    pub problem: Problem,
    pub plan: Alternative,
    /// None of them is shorter than the plan.
    pub others: Vec<Alternative>,
    pub stream: Option<StreamComparison>,
    /// The steps that some device cannot run, each with the reason.
    pub warnings: Vec<String>,
}

pub struct Alternative {
    pub name: String,
    pub schedule: Schedule,
    /// The seconds of a real run.
    pub measured: Option<f64>,
}

pub struct StreamComparison {
    pub stages: Vec<String>,
    pub balanced: Stream,
    pub naive: Stream,
    /// The period on the best device alone.
    pub one_device: f64,
}

impl Comparison {
    pub fn new(
        problem: Problem,
        mut others: Vec<Alternative>,
        stream: Option<StreamComparison>,
        deadline: &Deadline,
    ) -> Result<Comparison, Stopped> {
        let plan = problem.plan(others.iter().map(|other| &other.schedule), deadline)?;
        others.extend([Alternative::new("HEFT", plan.heft), Alternative::new("RHOP alone", plan.rhop)]);
        Ok(Comparison { problem, plan: Alternative::new("plan", plan.schedule), others, stream, warnings: Vec::new() })
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Alternative> {
        [&mut self.plan].into_iter().chain(&mut self.others)
    }
}

impl Alternative {
    pub fn new(name: impl Into<String>, schedule: Schedule) -> Alternative {
        Alternative { name: name.into(), schedule, measured: None }
    }
}
