//! Saving the files that an app offers, once the user has agreed.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_base::{Failure, Result};
use merak_client::Control;
use merak_client::catalog::ItemKind;
use merak_wire::Json;

use super::AppLoad;

impl AppLoad {
    /// Saves the contents of a recorded `ui/download-file` in `folder`, and gives their paths.
    pub async fn download(&self, request_id: &str, folder: &Path) -> Result<Vec<String>> {
        let (request, mut paths) = (self.request(request_id)?, Vec::new());
        for content in request.params.json().members().items("contents") {
            let uri = content.get("resource").unwrap_or(content).members().string("uri").unwrap_or_default();
            let bytes = if let Some(embedded) = content.get("resource") {
                bytes_of(embedded)?
            } else {
                // A link is read from the app's own server. Merak fetches no address for an app.
                let control = Arc::new(Control::caused_by(request.seq));
                let reply = self.call.connection.invoke(ItemKind::Resource, &uri, Json::EMPTY_OBJECT, control).await?;
                bytes_of(reply.result()?.members().items("contents").first().copied().unwrap_or(Json::EMPTY_OBJECT))?
            };
            let path = write_new(folder, &file_name(&uri), &bytes).map_err(|error| Failure::storage(folder, error))?;
            paths.push(path.display().to_string());
        }
        Ok(paths)
    }
}

fn bytes_of(resource: Json<'_>) -> Result<Vec<u8>> {
    let members = resource.members();
    let bytes = members.string("text").map(String::into_bytes);
    let bytes = bytes.or_else(|| STANDARD_PAD_INDIFFERENT.decode(members.string("blob")?).ok());
    bytes.ok_or_else(|| Failure::usage("The file has neither text nor a blob in base64"))
}

/// The last part of a URI, as a name that is neither hidden nor a path.
fn file_name(uri: &str) -> String {
    let last = uri.split(['?', '#']).next().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    let tame = |c: char| if c.is_alphanumeric() || " .-".contains(c) { c } else { '_' };
    let name: String = last.replace("%20", " ").trim_matches(['.', ' ']).chars().map(tame).collect();
    if name.is_empty() {
        "download".into()
    } else {
        name[name.ceil_char_boundary(name.len().saturating_sub(200))..].into()
    }
}

/// Replaces no file: a name that is taken gets a number.
fn write_new(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let (mut path, mut number) = (folder.join(name), 1);
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return created?.write_all(bytes).map(|()| path),
        }
        path = folder.join(format!("{stem} ({number}){extension}"));
    }
}
