//! Load tests: many calls at once, timed and grouped by their replies.
//!
//! One task starts all calls and takes all replies, so nothing is shared or locked. Its memory is fixed: histograms,
//! a sample of the calls, and a capped number of groups.

mod driver;
mod pacer;
mod plan;
mod replies;
mod report;
mod sample;
mod step;
mod tally;
mod template;

use std::ffi::OsString;

use futures_util::future::{join_all, select_all};
use merak_base::{Failure, Result};
use merak_client::Connection;
use tokio_util::sync::CancellationToken;

use self::driver::{Driver, stopped};
pub use self::plan::{LoadPlan, Thresholds};
pub use self::replies::{ReplyGroup, ReplyKind};
pub use self::report::{Latencies, LoadReport};
use self::step::{Step, loss_of_consent};
use crate::Visit;
use crate::consent::require_loopback;
use crate::late_ending::late_ending;
use crate::muting::muted_rules;
use crate::saved::SavedCall;

pub struct LoadTest<'a> {
    /// Made in turn, again and again.
    pub calls: &'a [SavedCall],
    pub plan: &'a LoadPlan,
    /// Rules that fail no call, beside those that are muted for the server.
    pub muted: &'a [String],
    /// The PATH that the server inherits, if not our own.
    pub path: Option<OsString>,
    /// Ends the test at once, with a report of what has been measured.
    pub stop: CancellationToken,
}

impl Visit {
    /// Refuses a plan that makes no sense, or a server that needs consent. Call it before connecting.
    pub fn prepare_for_load(&self, plan: &LoadPlan) -> Result<()> {
        plan.validate()?;
        self.cancel_questions();
        require_loopback(self.home(), &self.server.profile, plan.has_consent)
    }

    /// Uses up the visit's session, which must be open. `hear` gets the figures so far a few times a second.
    ///
    /// It needs a runtime of one thread to itself, from whose idle time it tells whether Merak was the limit.
    pub async fn load(&self, test: LoadTest<'_>, hear: impl FnMut(LoadReport)) -> Result<LoadReport> {
        self.prepare_for_load(test.plan)?;
        let others: Vec<_> = (1..test.plan.connections).map(|_| self.connection.beside()).collect();
        let report = self.load_over(&others, &test, hear).await;
        join_all(others.iter().map(Connection::disconnect)).await;
        report
    }

    async fn load_over(
        &self,
        others: &[Connection],
        test: &LoadTest<'_>,
        hear: impl FnMut(LoadReport),
    ) -> Result<LoadReport> {
        let preparing = Step::prepare_all(&self.connection, test.calls, test.plan);
        let mut steps = test.stop.run_until_cancelled(preparing).await.ok_or_else(stopped)??;
        let muted = muted_rules(self.home(), &self.server.id)?;
        for rule in muted.iter().chain(&self.server.profile.muted_rules).chain(test.muted) {
            steps.iter_mut().for_each(|step| step.mute(rule));
        }
        // One after another, so that starting them is not the load.
        for (other, number) in others.iter().zip(2..) {
            let connecting = other.connect(self.server.profile.clone(), async { test.path.clone() });
            let connected = test.stop.run_until_cancelled(connecting).await.ok_or_else(stopped)?;
            let which = format!("This was connection {number} of {}.", test.plan.connections);
            connected.map_err(|failure| failure.detail([which]))?;
        }
        let profile = &self.server.profile;
        let time_limit = profile.idle_timeout().min(profile.total_timeout());
        let driver = Driver::new(&self.connection, others, steps, test.plan, time_limit)?;
        let connections = others.iter().chain([&*self.connection]);
        let losses = connections.clone().map(|connection| Box::pin(loss_of_consent(connection, test.calls, test.plan)));
        let mut report = driver.run(&test.stop, async { select_all(losses.collect::<Vec<_>>()).await.0 }, hear).await?;
        if report.cut_short.is_none() {
            let endings = join_all(connections.map(|connection| late_ending(connection, &test.stop))).await;
            let ending = endings.into_iter().flatten().next();
            report.cut_short =
                ending.map(|ending| Failure { message: self.connection.mask(&ending.message), ..ending });
        }
        Ok(report)
    }
}
