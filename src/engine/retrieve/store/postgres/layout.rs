//! Finds where a framework put a collection.

use anyhow::{Result, bail};
use tokio_postgres::{Client, types::Type};

use super::{StoreConfig, explain};

const COLUMNS: &str = "SELECT attname::text, format_type(atttypid, NULL),
        format('%L, t.%I', attname, attname)
    FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped";

/// SQL for the parts of a table `t`. None of it comes from a question or a passage.
pub struct Layout {
    pub name: &'static str,
    pub table: String,
    pub id: &'static str,
    pub text: &'static str,
    pub metadata: String,
    /// `vector` or `halfvec`.
    pub vector_type: String,
    /// Picks the collection's rows, where collections share a table.
    pub rows: String,
}

/// A column's name, its type, and its key and value for `jsonb_build_object`.
type Column = [String; 3];

impl Layout {
    pub async fn detect(client: &Client, config: &StoreConfig) -> Result<Self> {
        let quote = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let schema = config.schema.as_deref().map(|name| quote(name) + ".").unwrap_or_default();
        let name = &config.collection;
        let own_table = [format!("data_{}", name.to_lowercase()), name.clone()];
        for table in own_table.map(|table| format!("{schema}{}", quote(&table))) {
            if let Some(layout) = Self::own_table(&columns(client, &table).await?, table) {
                return Ok(layout);
            }
        }
        let table = format!("{schema}langchain_pg_embedding");
        let columns = columns(client, &table).await?;
        let mut known = Vec::new();
        if let Some(vector_type) = type_of(&columns, "embedding") {
            let list =
                format!("SELECT name, quote_literal(uuid) FROM {schema}langchain_pg_collection");
            for row in client.query_typed(&list, &[]).await.map_err(explain)? {
                if row.get::<_, Option<&str>>(0) == Some(name) {
                    return Ok(Self {
                        name: "pgvector, LangChain layout",
                        // langchain-community, the earlier package, has no `id`.
                        id: if type_of(&columns, "id").is_some() { "t.id" } else { "t.uuid" },
                        text: "t.document",
                        metadata: "t.cmetadata::jsonb".into(),
                        rows: format!("t.collection_id = {}", row.get::<_, &str>(1)),
                        vector_type,
                        table,
                    });
                }
                known.extend(row.get::<_, Option<String>>(0));
            }
        }
        bail!(
            "no LangChain or LlamaIndex table or collection is named {name:?}; \
             LangChain's collections are {known:?}"
        )
    }

    /// LlamaIndex's `PGVectorStore` and LangChain's `PGVectorStore` give a collection a table.
    fn own_table(columns: &[Column], table: String) -> Option<Self> {
        let vector_type = type_of(columns, "embedding")?;
        let has = |name| type_of(columns, name).is_some();
        let (name, id, text, metadata) = if has("node_id") && has("metadata_") {
            ("pgvector, LlamaIndex layout", "t.node_id", "t.text", "t.metadata_::jsonb".into())
        } else if has("langchain_id") && has("content") {
            // Metadata lies in columns of its own, and the rest of it in one JSON column.
            let fixed =
                ["langchain_id", "content", "content_tsv", "embedding", "langchain_metadata"];
            let own = columns.iter().filter(|[name, ..]| !fixed.contains(&name.as_str()));
            let own = Vec::from_iter(own.map(|[.., pair]| pair.as_str())).join(", ");
            let rest = if has("langchain_metadata") { "t.langchain_metadata" } else { "NULL" };
            let all = format!("(COALESCE({rest}::jsonb, '{{}}') || jsonb_build_object({own}))");
            ("pgvector, LangChain layout", "t.langchain_id", "t.content", all)
        } else {
            return None;
        };
        Some(Self { name, table, id, text, metadata, vector_type, rows: "true".into() })
    }
}

async fn columns(client: &Client, table: &str) -> Result<Vec<Column>> {
    let rows = client.query_typed(COLUMNS, &[(&table, Type::TEXT)]).await.map_err(explain)?;
    Ok(rows.iter().map(|row| [0_usize, 1, 2].map(|index| row.get(index))).collect())
}

fn type_of(columns: &[Column], wanted: &str) -> Option<String> {
    columns.iter().find(|[name, ..]| name == wanted).map(|[_, kind, _]| kind.clone())
}
