-- GIN gives only a row's place, so a search visits this table once for each posting. With the tokens
-- kept out of line, it is a tenth of the size and stays in memory. PostgreSQL moves values out only
-- from a row above 2 kB: "ballast" makes every row that large, and is itself compressed away.
CREATE TABLE "NarrowChunkText" (
  "id" BIGINT NOT NULL,
  "tokens" TSVECTOR NOT NULL,
  "ballast" TEXT NOT NULL DEFAULT repeat(' ', 2048)
) WITH (toast_tuple_target = 128);
ALTER TABLE "NarrowChunkText" ALTER COLUMN "tokens" SET STORAGE EXTERNAL;
INSERT INTO "NarrowChunkText" ("id", "tokens") SELECT "id", "tokens" FROM "ChunkText" ORDER BY "id";

DROP TABLE "ChunkText";
ALTER TABLE "NarrowChunkText" RENAME TO "ChunkText";
ALTER TABLE "ChunkText" ADD PRIMARY KEY ("id");
-- With a pending list, each of a search's many lookups would read all of that list.
CREATE INDEX "ChunkText_tokens" ON "ChunkText" USING gin ("tokens") WITH (fastupdate = off);
