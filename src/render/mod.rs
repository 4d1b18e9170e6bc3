//! Answers as words, tables and charts.

pub mod accuracy;
pub mod balance;
mod chart;
pub mod check;
pub mod comparison;
pub mod evaluation;
pub mod explanation;
pub mod findings;
pub mod gantt;
pub mod hardware;
pub mod measuring;
pub mod overview;
pub mod phrases;
pub mod plan;
pub mod prediction;
pub mod ranking;
pub mod report;
pub mod sarif;
pub mod schedule_chart;
pub mod table;
pub mod terminal;
mod units;
