//! Task graphs as Python and DAGBench save them.

use crate::support::Sandbox;

/// Two tasks that follow a third, on two devices. The first costs 1 and the others 4, and each dependency has the size 1e9.
fn graph(link_speed: &str, own_speed: &str) -> String {
    format!(
        r#"{{"name": "a \"NaN\\", "ratio": NaN,
        "task_graph": {{
            "tasks": [{{"name": "Infinity", "cost": 1}}, {{"name": "b", "cost": "4"}}, {{"name": "c", "cost": 4.0}}],
            "dependencies": [
                {{"source": "Infinity", "target": "b", "size": 1e9, "bound": -Infinity}},
                {{"source": "Infinity", "target": "c", "size": 1e9}}]}},
        "network": {{
            "nodes": [{{"name": "x", "speed": 1}}, {{"name": "y", "speed": 1}}],
            "edges": [
                {{"source": "x", "target": "y", "speed": {link_speed}}},
                {{"source": "x", "target": "x", "speed": {own_speed}}}]}}}}"#
    )
}

#[test]
fn speeds_may_be_null_or_infinite() {
    for (link_speed, own_speed, makespan) in [
        ("5e8", "null", 7.0),
        ("5e8", "Infinity", 7.0),
        ("5e8", "NaN", 7.0),
        ("null", "1", 6.0),
        ("Infinity", "1", 5.0),
        ("\"Infinity\"", "1", 5.0),
    ] {
        let sandbox = Sandbox::with(&[("graph.json", &graph(link_speed, own_speed))]);
        assert_eq!(sandbox.json(&["plan", "graph.json"])["makespan"], makespan, "{link_speed}, {own_speed}");
    }
}

#[test]
fn a_device_of_infinite_speed_takes_no_time() {
    let text = graph("1", "1").replace(r#""y", "speed": 1}]"#, r#""y", "speed": Infinity}]"#);
    assert_eq!(Sandbox::with(&[("graph.json", &text)]).json(&["plan", "graph.json"])["makespan"], 0.0);
}

#[test]
fn a_figure_that_means_nothing_is_refused() {
    for (text, cause) in [
        (graph("NaN", "1"), "the link between `x` and `y` has the speed NaN"),
        (graph("\"fast\"", "1"), "\"fast\" is not a number at line 10"),
        (graph("1", "1").replace("4.0", "Infinity"), "the cost of `c`"),
        (graph("1", "1").replace("4.0", "null"), "expected a number at line 3"),
    ] {
        Sandbox::with(&[("graph.json", &text)]).run(&["plan", "graph.json"]).refused(cause);
    }
}
