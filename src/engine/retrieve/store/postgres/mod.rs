//! PostgreSQL with pgvector. Every statement runs in a read-only transaction.

mod connector;
mod layout;

use anyhow::{Result, anyhow};
use reqwest::Url;
use tokio_postgres::{
    Row,
    types::{ToSql, Type},
};

use super::{Condition, Distance, Query, StoreConfig, record::Record};
use connector::Connector;
use layout::Layout;

/// An approximate index stops after 40 rows, before filters apply, unless it is told otherwise.
/// The cast loads the extension, so that its settings are listed.
const SEARCH_FULLY: &str = "SELECT '[1]'::vector;
    SELECT set_config(name, wanted, true) FROM pg_settings JOIN (VALUES
        ('hnsw.iterative_scan', 'strict_order'), ('hnsw.ef_search', '200'),
        ('ivfflat.iterative_scan', 'relaxed_order')) AS ours(name, wanted) USING (name)";

pub struct Postgres {
    connector: Connector,
    layout: Layout,
    distance: Distance,
}

impl Postgres {
    pub async fn open(url: &Url, config: &StoreConfig) -> Result<Self> {
        let connector = Connector::new(url, config)?;
        let layout = Layout::detect(&connector.begin().await?, config).await?;
        Ok(Self { connector, layout, distance: config.distance })
    }

    pub fn describe(&self) -> &'static str {
        self.layout.name
    }

    pub async fn fetch(&self, query: &Query<'_>) -> Result<Vec<Record>> {
        let Layout { table, id, text, metadata, vector_type, rows, .. } = &self.layout;
        let near = query.near.map(serde_json::to_string).transpose()?;
        let mut values: Vec<(&(dyn ToSql + Sync), Type)> = Vec::new();
        let mut bind = |value, kind| {
            values.push((value, kind));
            format!("${}", values.len())
        };
        let mut filter = format!("{rows} AND t.embedding IS NOT NULL");
        for condition in query.conditions {
            let (Condition::Has(key) | Condition::UnsetOrAny(key, _)) = condition;
            let value = format!("COALESCE({metadata} ->> {}, '')", bind(key, Type::TEXT));
            filter += &match condition {
                Condition::Has(_) => format!(" AND {value} <> ''"),
                // The split reads a JSON list and a list typed as "a, b" alike.
                Condition::UnsetOrAny(_, names) => format!(
                    r#" AND ({value} = '' OR
                        (regexp_split_to_array({value}, '\s*[][,;|"]+\s*') || {value}) && {})"#,
                    bind(names, Type::TEXT_ARRAY)
                ),
            };
        }
        let operator = match self.distance {
            Distance::Cosine => "<=>",
            Distance::Euclidean => "<->",
            Distance::InnerProduct => "<#>",
        };
        let (stored, order) = match &near {
            Some(near) => {
                let near = bind(near, Type::TEXT);
                ("NULL", format!("ORDER BY t.embedding {operator} {near}::{vector_type}"))
            }
            None => ("t.embedding", String::new()),
        };
        let sql = format!(
            "SELECT {id}::text, {text}::text, {metadata}::text, {stored}::text
             FROM {table} t WHERE {filter} {order} LIMIT {}",
            query.limit
        );
        let client = self.connector.begin().await?;
        client.batch_execute(SEARCH_FULLY).await.map_err(explain)?;
        Ok(client.query_typed(&sql, &values).await.map_err(explain)?.iter().map(record).collect())
    }
}

fn record(row: &Row) -> Record {
    let column = |index: usize| row.get::<_, Option<&str>>(index);
    let metadata = column(2).and_then(|json| serde_json::from_str(json).ok());
    let vector = column(3).and_then(|json| serde_json::from_str(json).ok());
    let id = column(0).unwrap_or_default().to_owned();
    Record::new(id, column(1), metadata.unwrap_or_default(), vector)
}

/// The driver's own message is only "db error".
fn explain(error: tokio_postgres::Error) -> anyhow::Error {
    match error.as_db_error() {
        Some(error) => anyhow!("PostgreSQL says: {}", error.message()),
        None => anyhow!("{:#}", anyhow::Error::new(error)),
    }
}
