//! What the window's command line asks for.

use std::sync::Arc;

use merak_base::Result;
use merak_client::catalog::ItemKind;
use merak_flags::Opening;
use merak_operations::call::ItemRef;
use merak_wire::ServerId;
use serde::Serialize;
use ts_rs::TS;

use crate::calls::Calls;
use crate::servers::{Connections, Servers};

/// What the page selects at first.
#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct Launch {
    select: Option<ItemRef>,
    server: Option<ServerId>,
}

impl Launch {
    /// Connects the target, and calls its tool if one is named.
    pub fn start(
        opening: &Opening,
        connections: &Arc<Connections>,
        servers: &Servers,
        calls: &Arc<Calls>,
    ) -> Result<Self> {
        if !opening.target.is_given() && opening.call.is_none() {
            return Ok(Self::default());
        }
        let server = servers.add_target(&opening.target)?;
        let id = server.id.clone();
        let tool = opening.call.clone().map(|key| ItemRef { server: id.clone(), kind: ItemKind::Tool, key });
        let listed = connections.connect(server, opening.target.capture.as_deref())?;
        if let Some(tool) = &tool {
            calls.launch_after(listed, tool.clone());
        }
        Ok(Self { select: tool, server: Some(id) })
    }
}
