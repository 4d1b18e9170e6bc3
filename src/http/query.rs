//! The fields of a request, as a query string gives them.

use crate::app::Error;
use crate::system::json::check_unique_keys;
use crate::wire::{KernelRequest, SourceText};

const PARAMETERS: &str = "language, kernel, options, platform, headers, launch, global, local, grid, block, \
    shared_bytes, arg, data_bytes, resident, trips and shares";

/// A request whose body is the source, with the other fields as pairs from a query string.
pub fn from_pairs(source: String, pairs: Vec<(String, String)>) -> Result<KernelRequest, Error> {
    let mut request = KernelRequest { source: Some(SourceText::One(source)), ..KernelRequest::default() };
    // The single settings add to a whole launch, wherever that stands.
    let (whole_launches, others): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(name, _)| name == "launch");
    for (name, value) in whole_launches.into_iter().chain(others) {
        set(&mut request, &name, value)
            .map_err(|problem| Error::BadQuestion(format!("query parameter `{name}`: {problem}")))?;
    }
    Ok(request)
}

fn set(request: &mut KernelRequest, name: &str, value: String) -> Result<(), String> {
    match name {
        "language" => {
            let language = value.parse().map_err(|_| format!("give opencl, cuda or hip, not `{value}`"))?;
            set_once(&mut request.language, language)
        }
        "kernel" => set_once(&mut request.kernel, value),
        "options" => set_once(&mut request.options, value),
        "platform" => set_once(&mut request.platform, value),
        "headers" => set_once(&mut request.headers, from_json(&value)?),
        "launch" => set_once(&mut request.launch, from_json(&value)?),
        _ => {
            let is_known = request.launch.get_or_insert_default().read_setting(name, &value)?;
            if is_known { Ok(()) } else { Err(format!("it is unknown; the parameters are {PARAMETERS}")) }
        }
    }
}

fn set_once<T>(field: &mut Option<T>, value: T) -> Result<(), String> {
    if field.replace(value).is_some() { Err("it is given twice".into()) } else { Ok(()) }
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    check_unique_keys(text.as_bytes()).map_err(|error| error.to_string())?;
    serde_json::from_str(text).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(512))]

        #[test]
        fn a_launch_survives_the_query_string(global in prop::collection::vec(any::<u64>(), 1..4), name in "[a-z_]{1,8}", value in -1e9..1e9) {
            let pairs = [("global".to_owned(), global.iter().join(",")), ("arg".to_owned(), format!("{name}={value}"))];
            let launch = from_pairs(String::new(), pairs.into()).unwrap().launch.unwrap();
            prop_assert_eq!(launch.global, global);
            prop_assert_eq!(launch.args, [(name, value)].into());
        }

        #[test]
        fn a_bad_parameter_is_named(name in "global|local|arg|trips|resident|launch|other", value in "[-0-9a-fx=,.{} ]{0,12}") {
            if let Err(error) = from_pairs(String::new(), vec![(name.clone(), value)]) {
                prop_assert!(error.to_string().contains(&name));
            }
        }
    }
}
