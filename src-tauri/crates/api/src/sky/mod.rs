//! The commands behind the sky and the context view.

#[derive(Default)]
pub struct SkyState {}

commands! {}
