/*
 * table_cache.c
 *	  Keeps each relation's CapturedTable in step with the catalog at the point being decoded.
 *
 * An invalidation can arrive during any catalog access, even while an entry is in use, so it
 * only marks.  Entries are rebuilt and freed in table_cache_get.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "table_cache.h"

/*
 * A dropped table looks like any other invalidated one.  Keeping a few lets a table that was
 * only analyzed keep its description, while dropped ones cannot pile up.
 */
#define MAX_STALE_ENTRIES 128

typedef struct Entry
{
	Oid relid;
	bool is_built;
	bool is_ancestor; /* partitions depend on it, but are not invalidated with it */
	bool is_stale;    /* and so in the stale list */
	dlist_node stale_node;
	uint64 generation;
	uint64 type_generation;
	MemoryContext memory; /* holds captured; both are NULL if the relation is left out */
	CapturedTable *captured;
} Entry;

struct TableCache
{
	MemoryContext memory;
	MemoryContextCallback on_free;
	const Options *options;
	Protocol *protocol;
	HTAB *entries;
	Entry *last_used;
	dlist_head stale; /* oldest first */
	int stale_count;
	uint64 generation;      /* a step invalidates every entry */
	uint64 type_generation; /* and this one those that have user-defined types */
};

/* Invalidation callbacks cannot be removed, so they outlive every cache. */
static TableCache *active_cache;

static void
on_relation_change(Datum unused, Oid relid)
{
	TableCache *cache = active_cache;
	Entry *entry;

	if (cache == NULL)
		return;
	entry = hash_search(cache->entries, &relid, HASH_FIND, NULL);
	if (!OidIsValid(relid) || (entry != NULL && entry->is_ancestor))
		cache->generation++;
	if (entry != NULL && !entry->is_stale)
	{
		entry->is_built = false;
		entry->is_stale = true;
		dlist_push_tail(&cache->stale, &entry->stale_node);
		cache->stale_count++;
	}
}

static void
on_name_change(Datum unused, int catalog, uint32 hash)
{
	if (active_cache == NULL)
		return;
	if (catalog == TYPEOID)
		active_cache->type_generation++;
	else
		active_cache->generation++;
}

/* Runs after an error too, which the shutdown callback does not. */
static void
on_cache_free(void *cache)
{
	if (active_cache == cache)
		active_cache = NULL;
}

TableCache *
table_cache_create(const Options *options, Protocol *protocol)
{
	static bool registered;
	TableCache *cache = palloc0(sizeof(TableCache));
	HASHCTL shape = {
		.keysize = sizeof(Oid), .entrysize = sizeof(Entry), .hcxt = CurrentMemoryContext};

	cache->memory = CurrentMemoryContext;
	cache->options = options;
	cache->protocol = protocol;
	cache->entries =
		hash_create("pgsluice tables", 128, &shape, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	dlist_init(&cache->stale);
	cache->on_free = (MemoryContextCallback){.func = on_cache_free, .arg = cache};
	MemoryContextRegisterResetCallback(cache->memory, &cache->on_free);
	active_cache = cache;

	if (!registered)
	{
		CacheRegisterRelcacheCallback(on_relation_change, 0);
		CacheRegisterSyscacheCallback(NAMESPACEOID, on_name_change, 0);
		CacheRegisterSyscacheCallback(TYPEOID, on_name_change, 0);
		registered = true;
	}
	return cache;
}

/* Finds or makes an entry, and takes it off the stale list. */
static Entry *
claim_entry(TableCache *cache, Oid relid)
{
	bool found;
	Entry *entry = hash_search(cache->entries, &relid, HASH_ENTER, &found);

	if (!found)
		*entry = (Entry){.relid = relid};
	if (entry->is_stale)
	{
		entry->is_stale = false;
		dlist_delete(&entry->stale_node);
		cache->stale_count--;
	}
	return entry;
}

static void
retire(TableCache *cache, const Entry *entry)
{
	if (entry->captured != NULL && cache->protocol->retire != NULL)
		cache->protocol->retire(cache->protocol, entry->captured->prepared);
}

static void
evict_stale_entries(TableCache *cache)
{
	while (cache->stale_count > MAX_STALE_ENTRIES)
	{
		Entry *entry = dlist_container(Entry, stale_node, dlist_pop_head_node(&cache->stale));

		cache->stale_count--;
		retire(cache, entry);
		if (entry->memory != NULL)
			MemoryContextDelete(entry->memory);
		hash_search(cache->entries, &entry->relid, HASH_REMOVE, NULL);
	}
}

static CapturedTable *
capture(TableCache *cache, Relation relation, const CapturedTable *previous)
{
	Table *table = table_build(relation, cache->options);
	CapturedTable *captured;

	if (table == NULL)
		return NULL;
	captured = palloc0(sizeof(CapturedTable));
	captured->table = table;
	if (cache->options->hints && relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		captured->hints = hints_plan(table, relation);
	captured->prepared =
		cache->protocol->prepare(cache->protocol, captured, previous ? previous->prepared : NULL);
	return captured;
}

static void
rebuild(TableCache *cache, Entry *entry, Relation relation)
{
	List *ancestors = relation_ancestors(relation);
	MemoryContext memory =
		AllocSetContextCreate(cache->memory, "pgsluice table", ALLOCSET_SMALL_SIZES);
	MemoryContext caller;
	CapturedTable *captured;
	ListCell *cell;

	/* Set first, so that an invalidation during the build is not lost. */
	entry->is_built = true;
	entry->generation = cache->generation;
	entry->type_generation = cache->type_generation;
	foreach(cell, ancestors)
		claim_entry(cache, lfirst_oid(cell))->is_ancestor = true;

	caller = MemoryContextSwitchTo(memory);
	captured = capture(cache, relation, entry->captured);
	MemoryContextSwitchTo(caller);

	if (captured == NULL)
	{
		retire(cache, entry);
		MemoryContextDelete(memory);
		memory = NULL;
	}
	if (entry->memory != NULL)
		MemoryContextDelete(entry->memory);
	entry->memory = memory;
	entry->captured = captured;
}

static inline bool
is_current(const TableCache *cache, const Entry *entry)
{
	return entry->is_built && entry->generation == cache->generation &&
		   (entry->type_generation == cache->type_generation || entry->captured == NULL ||
			!entry->captured->table->has_user_types);
}

const CapturedTable *
table_cache_get(TableCache *cache, Relation relation)
{
	Entry *entry = cache->last_used;

	if (entry != NULL && entry->relid == RelationGetRelid(relation) && is_current(cache, entry))
		return entry->captured;

	entry = claim_entry(cache, RelationGetRelid(relation));
	cache->last_used = entry;
	evict_stale_entries(cache);
	if (!is_current(cache, entry))
		rebuild(cache, entry, relation);
	return entry->captured;
}
