crate::named_enum! {
    /// A revision of the MCP specification, oldest first.
    Revision {
        V2024_11_05 = "2024-11-05",
        V2025_03_26 = "2025-03-26",
        V2025_06_18 = "2025-06-18",
        V2025_11_25 = "2025-11-25",
        V2026_07_28 = "2026-07-28",
    }
}

impl Revision {
    pub const LATEST_LEGACY: Self = Self::V2025_11_25;
    pub const LATEST: Self = Self::V2026_07_28;

    /// The modern era has no handshake and no session: each request carries its own terms.
    pub fn is_modern(self) -> bool {
        self > Self::LATEST_LEGACY
    }

    pub fn allows_batches(self) -> bool {
        self == Self::V2025_03_26
    }

    pub fn has_output_schemas(self) -> bool {
        self >= Self::V2025_06_18
    }

    pub fn has_version_header(self) -> bool {
        self >= Self::V2025_06_18
    }
}
