//! OAuth for HTTP servers. There is one flow, which a refused request starts and whose steps are shown one by one.

mod assertion;
mod authorizer;
mod callback;
mod discovery;
mod flow;
mod grants;
mod identity;
mod requests;
mod steps;
mod tokens;

pub(crate) use self::authorizer::{Authorizer, Challenge, SignInAttempts};
pub(crate) use self::grants::Grants;
pub use self::grants::{SIGN_INS_FILE, SignedIn, forget_unshared, signed_in};
pub use self::identity::ClientOrigin;
pub(crate) use self::steps::SignInSteps;
pub use self::steps::{Guide, SignInEvent, SignInLine, SignInProgress, SignInStage, SignInStep, StepState};
