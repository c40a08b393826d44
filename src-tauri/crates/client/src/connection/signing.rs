//! Signing in and out on purpose, and following a sign-in. The flow itself starts when a request is refused.

use merak_base::{Failure, Result};
use merak_profiles::Profile;

use super::Connection;
use crate::auth::{Guide, SignInProgress};

impl Connection {
    pub fn guide_sign_in(&self, guide: Guide) {
        self.sign_in.guide_with(guide);
    }

    pub fn sign_in_progress(&self) -> SignInProgress {
        self.sign_in.progress()
    }

    /// Fails the requests that wait for the sign-in, and closes its callback.
    pub fn cancel_sign_in(&self) {
        self.sign_in.cancel();
    }

    /// Has the next connecting sign in, even if tokens are stored or the server would do without.
    pub fn sign_in_afresh(&self, profile: &Profile) -> Result<()> {
        if !profile.uses_oauth() {
            return Err(Failure::usage("This server does not sign in with OAuth")
                .fix("It needs a URL, no Authorization header, and OAuth left switched on."));
        }
        self.sign_in.want_fresh(true);
        Ok(())
    }

    /// Disconnects, forgets the server's tokens and revokes them. False means that there were none.
    pub async fn sign_out(&self, mut profile: Profile) -> Result<bool> {
        self.disconnect().await;
        self.sign_in.want_fresh(false);
        self.journal.learn_secrets(profile.unlock(&self.vault)?);
        self.sign_in.sign_out(&profile).await
    }
}
