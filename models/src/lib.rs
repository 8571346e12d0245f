//! What does this text mean? Sentence embeddings from a model of BERT's family, computed locally.
//!
//! A [`ModelSpec`] names a model, [`Model::locate`] or [`Model::fetch`] finds its files, and
//! an [`Embedder`] or a [`Reranker`] loads them. It knows nothing of palaces.

mod architecture;
mod bert;
mod chat;
mod embedder;
mod encoder;
mod error;
mod hub;
mod legibility;
mod model;
mod pins;
mod prepared;
mod recipe;
mod reranker;
mod spec;
mod tokenizer;

pub use bert::Runtime;
pub use chat::ChatEndpoint;
pub use embedder::Embedder;
pub use error::ModelError;
pub use hub::Download;
pub use legibility::Legibility;
pub use model::Model;
pub use reranker::Reranker;
pub use spec::ModelSpec;
