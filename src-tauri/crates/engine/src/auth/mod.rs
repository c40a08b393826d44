//! OAuth for HTTP servers. There is one flow, which a refused request starts and a [`Trail`] shows step by step.

mod addresses;
mod agent;
mod assertion;
mod authorizer;
mod callback;
mod discovery;
mod flow;
mod grants;
mod identity;
mod options;
mod tokens;
mod trail;

pub use self::addresses::Reach;
pub(crate) use self::authorizer::{Authorizer, Challenge, Tries};
pub(crate) use self::grants::{Grants, forget_unshared};
pub use self::grants::{SIGN_INS_FILE, SignedIn, signed_in};
pub use self::identity::ClientOrigin;
pub(crate) use self::options::read_options;
pub use self::options::{GrantType, OAuthOptions};
pub(crate) use self::trail::Trail;
pub use self::trail::{Guide, SignInEvent, SignInLine, SignInProgress, SignInStage, SignInStep, StepState};
