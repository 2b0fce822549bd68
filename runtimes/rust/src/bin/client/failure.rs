//! A failure as bench counts it, with a kind from arms/failure.go.

use std::error::Error;

use serde::Serialize;

#[derive(Serialize)]
pub struct Failure {
    kind: String,
    status: u16,
    message: String,
}

impl Failure {
    pub fn new(kind: &str, message: impl ToString) -> Self {
        Self { kind: kind.into(), status: 0, message: message.to_string() }
    }

    /// Takes the kind from an HTTP error among the causes, if there is one.
    pub fn caused_by(error: &(dyn Error + 'static), otherwise: &str) -> Self {
        let causes = || std::iter::successors(Some(error), |&error| error.source());
        let message = causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        let Some(http) = causes().find_map(|cause| cause.downcast_ref::<reqwest::Error>()) else {
            return Self::new(otherwise, message);
        };
        match http.status().map(u16::from) {
            Some(status) => Self { kind: format!("http_{status}"), status, message },
            None if http.is_connect() => Self::new("unreachable", message),
            None => Self::new("connection", message),
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::caused_by(&error, "connection")
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::new("malformed", error)
    }
}
