INSERT INTO "Installation" ("id", "lastNumber") VALUES ('engram', 0);

-- The service splits and stems the text, so that both engines index the same terms.
CREATE TABLE "ChunkText" ("id" BIGINT PRIMARY KEY, "tokens" TSVECTOR NOT NULL);
-- With a pending list, each of a search's many lookups would read all of that list.
CREATE INDEX "ChunkText_tokens" ON "ChunkText" USING gin ("tokens") WITH (fastupdate = off);

-- The service adds pgvector's index to this table when it starts, if the server has pgvector.
CREATE TABLE "ChunkSketch" (
  "id" BIGINT PRIMARY KEY,
  "groupId" BIGINT NOT NULL,
  "collectionId" BIGINT NOT NULL,
  "sketch" BIT(1024) NOT NULL
);
CREATE INDEX "ChunkSketch_scope" ON "ChunkSketch" ("groupId", "collectionId");

-- Only a purge removes a version, and nothing changes one.
CREATE FUNCTION "refuseChange"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'Version is immutable';
END $$;

CREATE TRIGGER "Version_no_update" BEFORE UPDATE ON "Version"
FOR EACH STATEMENT EXECUTE FUNCTION "refuseChange"();
