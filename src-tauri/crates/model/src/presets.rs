//! Endpoints that people commonly use. None is contacted until the user picks it.

use serde::Serialize;
use ts_rs::TS;

use crate::Api;

#[derive(Debug, Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ModelPreset")]
pub struct Preset {
    /// As the command line takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub base_url: &'static str,
    pub api: Api,
    /// The variable that the provider's own tools read its key from. An endpoint without one needs no key.
    pub key_variable: Option<&'static str>,
}

const fn local(name: &'static str, title: &'static str, base_url: &'static str) -> Preset {
    Preset { name, title, base_url, api: Api::Chat, key_variable: None }
}

pub const PRESETS: &[Preset] = &[
    local("ollama", "Ollama", "http://127.0.0.1:11434/v1"),
    local("lm-studio", "LM Studio", "http://127.0.0.1:1234/v1"),
    local("llama-cpp", "llama.cpp", "http://127.0.0.1:8080/v1"),
    Preset {
        name: "openai",
        title: "OpenAI",
        base_url: "https://api.openai.com/v1",
        // Its reasoning models refuse tools over Chat Completions.
        api: Api::Responses,
        key_variable: Some("OPENAI_API_KEY"),
    },
    Preset {
        name: "anthropic",
        title: "Anthropic",
        base_url: "https://api.anthropic.com/v1",
        api: Api::Messages,
        key_variable: Some("ANTHROPIC_API_KEY"),
    },
    Preset {
        name: "gemini",
        title: "Gemini",
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        api: Api::Chat,
        key_variable: Some("GEMINI_API_KEY"),
    },
];
