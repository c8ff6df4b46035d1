#include "books/providers/fleet_days.h"

#include "common/timestamp.h"

/* A suspended provider's GPUs are down, and those of one whose term has ended are gone. Every id
 * sorts before '~'. */
static void count_fleet(struct tx *tx, const char *provider, const char *cluster, int64_t sign)
{
    int64_t since_midnight_s = tx->now_s - day_start(tx_today(tx), tx->policy->utc_offset_s);
    DB_RUN(tx,
           "INSERT INTO fleet_days (day, provider, model, down, parts, late_part_s)"
           " SELECT ?1, ?2, n.model, n.down OR p.state = 'suspended' AS is_down,"
           "        ?4 * sum(n.gpus * m.parts), ?4 * sum(n.gpus * m.parts) * ?5"
           "   FROM providers p JOIN models m ON m.id = n.model JOIN"
           "        (SELECT model, column1 AS down,"
           "                gpus * iif(column1, nodes_down, nodes - nodes_down) AS gpus"
           "           FROM node_kinds CROSS JOIN (VALUES (0), (1)) WHERE provider = ?2"
           "            AND cluster BETWEEN coalesce(?3, '') AND coalesce(?3, '~')"
           "            AND iif(column1, nodes_down, nodes - nodes_down) > 0) n"
           "  WHERE p.id = ?2 AND p.state != 'ended'"
           "  GROUP BY n.model, is_down"
           " ON CONFLICT DO UPDATE SET parts = parts + excluded.parts,"
           " late_part_s = late_part_s + excluded.late_part_s",
           db_int(tx_today(tx)), db_text(provider), db_text(cluster), db_int(sign),
           db_int(since_midnight_s));
}

void fleet_days_before_change(struct tx *tx, const char *provider, const char *cluster)
{
    count_fleet(tx, provider, cluster, -1);
}

void fleet_days_after_change(struct tx *tx, const char *provider, const char *cluster)
{
    count_fleet(tx, provider, cluster, 1);
    DB_RUN(tx,
           "DELETE FROM fleet_days WHERE day = ?1 AND provider = ?2 AND parts = 0"
           " AND late_part_s = 0",
           db_int(tx_today(tx)), db_text(provider));
}
