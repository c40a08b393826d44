//! Installing the model that judges likeness by meaning. This is the only download that Merak makes for itself.

use std::path::PathBuf;
use std::time::Duration;

use merak_base::{Failure, FailureCode, Home, Result, parse_url};
use merak_client::{http_client, root_cause};
use merak_embeddings::{Installation, MODEL, ModelFolder};
use merak_profiles::Profile;
use url::Url;

use crate::in_background;

const HUB: &str = "https://huggingface.co";
const MOST_REDIRECTS: usize = 8;
const SILENCE_SECONDS: u64 = 60;
const WITHOUT_NETWORK: &str =
    "Nothing was installed. Try again, or fetch the files elsewhere and install from their folder.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    Now,
    Already,
}

/// From `folder`, or else from Hugging Face. `on_progress` hears how many bytes have come. Dropping it cancels it.
pub async fn install(home: &Home, folder: Option<PathBuf>, on_progress: impl FnMut(u64)) -> Result<Installed> {
    let destination = ModelFolder::new(home);
    let installation = destination.begin_installing()?;
    if let Some(folder) = folder {
        in_background(move || installation.copy_from(&folder).and_then(|()| installation.finish())).await?;
    } else if in_background(move || Ok(destination.is_intact())).await? {
        return Ok(Installed::Already);
    } else {
        download(&installation, on_progress).await?;
        installation.finish()?;
    }
    Ok(Installed::Now)
}

/// Hugging Face, or the mirror that its own tools would use.
pub fn hub() -> String {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|mirror| !mirror.is_empty());
    mirror.as_deref().unwrap_or(HUB).trim_end_matches('/').into()
}

async fn download(installation: &Installation, mut on_progress: impl FnMut(u64)) -> Result<()> {
    let (client, mut received) = (http_client(&Profile::default())?, 0);
    for file in &MODEL.files {
        let mut url = parse_url(&format!("{}/{}/resolve/{}/{}", hub(), MODEL.repository, MODEL.revision, file.name))?;
        let mut redirects = 0..MOST_REDIRECTS;
        let mut response = loop {
            let response = in_time(&url, client.get(url.clone()).send()).await?;
            let location =
                response.headers().get("location").and_then(|location| url.join(location.to_str().ok()?).ok());
            match location.filter(|_| response.status().is_redirection() && redirects.next().is_some()) {
                Some(next) => url = next,
                None => break response,
            }
        };
        if !response.status().is_success() {
            let message = format!("{} answered {} for {}", host(&url), response.status(), file.name);
            return Err(Failure::new(FailureCode::Http, message).fix(WITHOUT_NETWORK));
        }
        let mut arrival = installation.receive(file, format!("{} from {}", file.name, host(&url)))?;
        while let Some(bytes) = in_time(&url, response.chunk()).await? {
            arrival.write(&bytes)?;
            received += bytes.len() as u64;
            on_progress(received);
        }
        arrival.finish()?;
    }
    Ok(())
}

async fn in_time<T, E: std::error::Error + 'static>(
    url: &Url,
    step: impl Future<Output = std::result::Result<T, E>>,
) -> Result<T> {
    let chosen = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    let seconds = chosen.unwrap_or(SILENCE_SECONDS);
    let cause = match tokio::time::timeout(Duration::from_secs(seconds), step).await {
        Ok(Ok(outcome)) => return Ok(outcome),
        Ok(Err(error)) => root_cause(&error),
        Err(_) => format!("nothing came for {seconds} s"),
    };
    Err(Failure::new(FailureCode::Unreachable, format!("The download from {} failed: {cause}", host(url)))
        .fix(WITHOUT_NETWORK))
}

/// The rest of a redirect's address is a signature, which belongs in no message.
fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}
