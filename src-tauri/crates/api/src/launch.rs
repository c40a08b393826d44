//! What the window's command line asks for.

use clap::Args;
use merak_engine::catalog::ItemKind;
use merak_engine::{Failure, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::servers::ItemRef;
use crate::{Target, Workbench};

#[derive(Debug, Clone, Default, Args)]
pub struct Opening {
    /// Calls this tool, without arguments, once the target is connected
    #[arg(long, value_name = "TOOL")]
    pub call: Option<String>,
    /// A capture to show: a path, an id or "last"
    #[arg(id = "shown", value_name = "CAPTURE", conflicts_with_all = ["server", "url", "command", "call"])]
    pub shown: Option<String>,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct Launch {
    select: Option<ItemRef>,
    server: Option<String>,
}

impl Workbench {
    pub fn open(&self, opening: &Opening) -> Result<()> {
        if let Some(capture) = &opening.shown {
            return self.timeline_show(Some(vec![capture.clone()]));
        }
        if !opening.target.is_given() && opening.call.is_none() {
            return Ok(());
        }
        let name = self.adopt_target(&opening.target)?;
        let tool = opening.call.clone().map(|key| ItemRef { server: name.clone(), kind: ItemKind::Tool, key });
        *self.launch.lock() = Launch { select: tool.clone(), server: Some(name.clone()) };
        self.connect_then(&name, opening.target.capture.as_deref(), move |workbench| {
            let Some(tool) = tool else { return };
            let called = workbench.item(tool.clone()).and_then(|_| workbench.call_start(tool, "{}".into()));
            called.inspect_err(|failure: &Failure| workbench.notify_of(failure)).ok();
        })
    }

    pub(crate) fn launch(&self) -> Result<Launch> {
        Ok(self.launch.lock().clone())
    }
}
