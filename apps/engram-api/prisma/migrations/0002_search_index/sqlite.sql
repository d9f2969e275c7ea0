INSERT INTO "Installation" ("id", "lastNumber") VALUES ('engram', 0);

-- The service splits and stems the text, so that both engines index the same terms.
CREATE VIRTUAL TABLE "ChunkText" USING fts5(
  "tokens", content = '', columnsize = 0, detail = none, tokenize = "ascii tokenchars '_+#'"
);
-- Otherwise a deleted term stays in the index until its segment is next merged.
INSERT INTO "ChunkText" ("ChunkText", "rank") VALUES ('secure-delete', 1);

CREATE VIRTUAL TABLE "ChunkSketch" USING vec0(
  groupId integer partition key, collectionId integer, sketch bit[1024], chunk_size = 256
);

-- Only a purge removes a version, and nothing changes one.
CREATE TRIGGER "Version_no_update" BEFORE UPDATE ON "Version"
BEGIN SELECT RAISE(ABORT, 'Version is immutable'); END;
