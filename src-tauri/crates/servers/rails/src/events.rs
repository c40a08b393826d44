//! The file to which a run appends what happens, a line of JSON each.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::arguments::Plan;
use crate::reply::{Fault, Result};

const POLL_EVERY: Duration = Duration::from_millis(20);

pub struct EventFile(NamedTempFile);

#[derive(Deserialize)]
struct Ready {
    databases: BTreeSet<String>,
}

impl EventFile {
    pub fn new() -> Result<Self> {
        tempfile::Builder::new().prefix("merak-rails-").tempfile().map(Self).map_err(unusable)
    }

    /// What Ruby is told of the run.
    pub fn request(&self, plan: &Plan) -> Value {
        let mut request = json!(plan);
        request["events"] = self.0.path().to_string_lossy().into();
        request
    }

    pub fn read(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&std::fs::read(self.0.path()).map_err(unusable)?).into())
    }

    /// Waits until a cold run has named its databases. Its own streams belong to the tests, so it does that here.
    pub async fn databases(&self) -> Result<BTreeSet<String>> {
        loop {
            if let Some(Ready { databases }) = self.read()?.lines().find_map(|line| serde_json::from_str(line).ok()) {
                return Ok(databases);
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }
}

fn unusable(error: std::io::Error) -> Fault {
    Fault::internal(format!("The temporary folder could not hold the run's results: {error}"))
}
