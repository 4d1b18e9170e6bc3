//! The XML that clpeak writes with `--xml-file`.

use roxmltree::{Document, Node};

use super::run::{LoggedRun, OPENCL};

pub fn read_xml(log: &str) -> Result<Vec<LoggedRun>, String> {
    let document = Document::parse(log).map_err(|error| format!("its XML is malformed: {error}"))?;
    let root = document.root_element();
    if !root.has_tag_name("clpeak") {
        return Err(format!("its XML starts with <{}>, and clpeak's starts with <clpeak>", root.tag_name().name()));
    }
    match root.attribute("format_version") {
        None => Ok(children(root, "platform").flat_map(read_platform).collect()),
        Some("2") => Ok(children(root, "run").map(read_run).collect()),
        Some(version) => Err(format!("its XML has the format {version}, and this kerncast reads 1 and 2")),
    }
}

/// In format 1, each test and each metric is an element of that name.
fn read_platform(platform: Node) -> Vec<LoggedRun> {
    let read_device = |device: Node| {
        let mut run = LoggedRun::new(OPENCL, attribute(platform, "name"), attribute(device, "name"));
        for property in device.attributes() {
            run.add_property(property.name(), property.value());
        }
        for test in device.children().filter(Node::is_element) {
            let name = test.tag_name().name();
            let unit = attribute(test, "unit");
            // The launch latency is the test's own text.
            run.add_reading(name, "dispatch", test.text().unwrap_or_default(), unit);
            for metric in test.children().filter(Node::is_element) {
                run.add_reading(name, metric.tag_name().name(), metric.text().unwrap_or_default(), unit);
            }
        }
        run
    };
    children(platform, "device").map(read_device).collect()
}

fn read_run(element: Node) -> LoggedRun {
    let mut run =
        LoggedRun::new(attribute(element, "backend"), attribute(element, "platform"), attribute(element, "device"));
    run.add_property("driver version", attribute(element, "driver"));
    for property in children(element, "prop") {
        run.add_property(attribute(property, "name"), attribute(property, "value"));
    }
    for test in children(element, "category").flat_map(|category| children(category, "test")) {
        let name = attribute(test, "name");
        let unit = attribute(test, "unit");
        for metric in children(test, "metric") {
            match metric.attribute("status") {
                Some("unsupported") => run.add_unsupported(name),
                _ => run.add_reading(name, attribute(metric, "name"), metric.text().unwrap_or_default(), unit),
            }
        }
    }
    run
}

fn children<'a, 'text>(parent: Node<'a, 'text>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'text>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

fn attribute<'a>(element: Node<'a, '_>, name: &str) -> &'a str {
    element.attribute(name).unwrap_or_default()
}
