//! The real `merak` binary against real servers. One test binary, because each one costs a link.

mod check;
mod compress;
mod cost;
mod faults;
mod hosts_copying;
mod hosts_import;
mod hosts_support;
mod http;
mod inspector_cli;
mod network;
mod official;
mod profiles;
mod protocol_features;
mod protocol_questions;
mod replay;
mod ruby;
mod run;
mod serve;
mod sign_in;
mod snapshots;
mod stdio;
mod support;
mod tap;
mod time_outs;
mod usage;
mod workbench;
