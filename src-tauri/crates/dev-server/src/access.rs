//! Who is admitted: one page, with a token that is made anew at each start.

use hyper::header::{AUTHORIZATION, HeaderName, ORIGIN};
use merak_base::loopback::{Refusal, Request, StatusCode, names_port};
use subtle::ConstantTimeEq;

pub struct Access {
    port: u16,
    pub page_origin: String,
    token: String,
}

impl Access {
    pub fn new(port: u16, page_port: u16) -> Self {
        Self {
            port,
            page_origin: format!("http://127.0.0.1:{page_port}"),
            token: uuid::Uuid::new_v4().simple().to_string(),
        }
    }

    /// What follows the `#` is sent to no server.
    pub fn link(&self) -> String {
        format!("{}/#port={}&token={}", self.page_origin, self.port, self.token)
    }

    /// Other loopback origins are refused too, since an MCP App has one.
    pub fn check_sender(&self, request: &Request) -> Result<(), Refusal> {
        if !names_port(request, self.port) {
            return Err((StatusCode::FORBIDDEN, "The Host is not this server".into()));
        }
        if header(request, ORIGIN) != self.page_origin.as_bytes() {
            return Err((StatusCode::FORBIDDEN, format!("The Origin is not {}", self.page_origin)));
        }
        Ok(())
    }

    pub fn check_token(&self, request: &Request) -> Result<(), Refusal> {
        let given = header(request, AUTHORIZATION).strip_prefix(b"Bearer ").unwrap_or_default();
        if bool::from(given.ct_eq(self.token.as_bytes())) {
            return Ok(());
        }
        Err((StatusCode::UNAUTHORIZED, "The token is wrong. Open the link that the dev server printed last".into()))
    }
}

fn header(request: &Request, name: HeaderName) -> &[u8] {
    request.headers().get(name).map(|value| value.as_bytes()).unwrap_or_default()
}
