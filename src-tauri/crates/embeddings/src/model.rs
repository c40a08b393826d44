//! Running the model: a six-layer BERT, whose last layer is averaged.

use std::num::NonZero;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use merak_analysis::meaning::{DIMENSIONS, Meaning};
use merak_base::{Failure, Result};
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::files::{MODEL, ModelFolder};

/// A name and two or three sentences. Time grows with the tokens, and what follows is mostly advice.
const MOST_TOKENS: usize = 48;
/// Texts are run together up to this many tokens, which keeps the work on them within the processor's cache.
const TOKENS_A_BATCH: usize = 160;
const MOST_THREADS: usize = 4;

pub struct Model {
    bert: BertModel,
    tokenizer: Tokenizer,
}

impl Model {
    pub fn load(folder: &ModelFolder) -> Result<Self> {
        let [config, tokenizer, weights] = &MODEL.files;
        let config: Config = serde_json::from_slice(&folder.read(config)?).map_err(Failure::internal)?;
        let read_tokenizer = || {
            let mut tokenizer = Tokenizer::from_bytes(folder.read(tokenizer)?).map_err(Failure::internal)?;
            let truncation = TruncationParams { max_length: MOST_TOKENS, ..TruncationParams::default() };
            tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(Failure::internal)?;
            Result::Ok(tokenizer)
        };
        let weights_bytes = folder.read_unchecked(weights)?;
        // The checksum takes as long as all the rest.
        let (checked, tokenizer, bert) = std::thread::scope(|scope| {
            let checking = scope.spawn(|| folder.check(weights, &weights_bytes));
            let tensors = VarBuilder::from_slice_safetensors(&weights_bytes, DType::F32, &Device::Cpu);
            let (bert, tokenizer) = (tensors.and_then(|tensors| BertModel::load(tensors, &config)), read_tokenizer());
            (checking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), tokenizer, bert)
        });
        checked?;
        let (tokenizer, bert) = (tokenizer?, bert.map_err(Failure::internal)?);
        Ok(Self { bert, tokenizer })
    }

    /// In the order of `texts`.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Meaning>> {
        let encode = |(place, text): (usize, &&str)| {
            Ok((place, self.tokenizer.encode_fast(*text, true).map_err(Failure::internal)?.get_ids().to_vec()))
        };
        let mut encoded: Vec<(usize, Vec<u32>)> = texts.iter().enumerate().map(encode).collect::<Result<_>>()?;
        // Only texts of one length share a batch. So none is padded, and none's vector depends on its company.
        encoded.sort_by_key(|(_, tokens)| std::cmp::Reverse(tokens.len()));
        let lengths = encoded.chunk_by(|a, b| a.1.len() == b.1.len());
        let batches: Vec<_> =
            lengths.flat_map(|alike| alike.chunks((TOKENS_A_BATCH / alike[0].1.len()).max(1))).collect();

        // Threads of its own take the priority of the caller, and end with the work.
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Failure::internal)?;
        let run = |batch: &&[(usize, Vec<u32>)]| self.run(batch);
        let vectors: candle_core::Result<Vec<_>> =
            pool.install(|| batches.par_iter().with_max_len(1).map(run).collect());

        let places = encoded.iter().map(|(place, _)| *place);
        let mut placed: Vec<_> = places.zip(vectors.map_err(Failure::internal)?.into_iter().flatten()).collect();
        placed.sort_by_key(|(place, _)| *place);
        let meaning = |(_, vector): (usize, Vec<f32>)| {
            <&[f32; DIMENSIONS]>::try_from(&vector[..]).map(Meaning::of_vector).map_err(Failure::internal)
        };
        placed.into_iter().map(meaning).collect()
    }

    fn run(&self, batch: &[(usize, Vec<u32>)]) -> candle_core::Result<Vec<Vec<f32>>> {
        let tokens: Vec<u32> = batch.iter().flat_map(|(_, tokens)| tokens).copied().collect();
        let tokens = Tensor::from_vec(tokens, (batch.len(), batch[0].1.len()), &Device::Cpu)?;
        self.bert.forward(&tokens, &tokens.zeros_like()?, None)?.mean(1)?.to_vec2()
    }
}
