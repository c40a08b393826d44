mod checker;
mod official_schemas;
mod rules;
mod script;
