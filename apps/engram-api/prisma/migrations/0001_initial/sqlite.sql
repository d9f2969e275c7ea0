-- CreateTable
CREATE TABLE "Installation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "lastNumber" BIGINT NOT NULL,
    "hubBearerHash" TEXT
);

-- CreateTable
CREATE TABLE "Member" (
    "hubId" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,

    PRIMARY KEY ("hubId", "id")
);

-- CreateTable
CREATE TABLE "Token" (
    "hash" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "memberName" TEXT NOT NULL,
    "agentId" TEXT,
    "role" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Group" (
    "id" BIGINT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "everyone" TEXT NOT NULL,
    "documentCount" INTEGER NOT NULL,
    "chunkCount" INTEGER NOT NULL,
    "termCount" BIGINT NOT NULL
);

-- CreateTable
CREATE TABLE "Grant" (
    "groupId" BIGINT NOT NULL,
    "memberId" TEXT NOT NULL,
    "access" TEXT NOT NULL,

    PRIMARY KEY ("memberId", "groupId"),
    CONSTRAINT "Grant_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Collection" (
    "id" BIGINT NOT NULL PRIMARY KEY,
    "groupId" BIGINT NOT NULL,
    "name" TEXT NOT NULL,
    "documentCount" INTEGER NOT NULL,
    "chunkCount" INTEGER NOT NULL,
    CONSTRAINT "Collection_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Document" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "groupId" BIGINT NOT NULL,
    "collectionId" BIGINT NOT NULL,
    "version" INTEGER NOT NULL,
    "commitSha" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "deleted" BOOLEAN NOT NULL,
    "source" TEXT,
    "sourceDigest" TEXT,
    "firstChunkId" BIGINT NOT NULL,
    "chunkCount" INTEGER NOT NULL,
    CONSTRAINT "Document_collectionId_fkey" FOREIGN KEY ("collectionId") REFERENCES "Collection" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Version" (
    "documentId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "commitSha" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "memberName" TEXT NOT NULL,
    "agentId" TEXT,
    "createdAt" DATETIME NOT NULL,
    "title" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    PRIMARY KEY ("documentId", "number"),
    CONSTRAINT "Version_documentId_fkey" FOREIGN KEY ("documentId") REFERENCES "Document" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Link" (
    "fromId" TEXT NOT NULL,
    "toId" TEXT NOT NULL,
    "relation" TEXT NOT NULL,
    "weight" REAL NOT NULL,

    PRIMARY KEY ("fromId", "toId", "relation"),
    CONSTRAINT "Link_fromId_fkey" FOREIGN KEY ("fromId") REFERENCES "Document" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Link_toId_fkey" FOREIGN KEY ("toId") REFERENCES "Document" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Chunk" (
    "id" BIGINT NOT NULL PRIMARY KEY,
    "documentId" TEXT NOT NULL,
    "groupId" BIGINT NOT NULL,
    "collectionId" BIGINT NOT NULL,
    "embedder" TEXT NOT NULL,
    "labelTerms" TEXT NOT NULL,
    "terms" TEXT NOT NULL,
    "vector" BLOB,
    "heading" TEXT NOT NULL,
    "content" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "TermCount" (
    "groupId" BIGINT NOT NULL,
    "term" TEXT NOT NULL,
    "chunks" INTEGER NOT NULL,

    PRIMARY KEY ("groupId", "term")
);

-- CreateTable
CREATE TABLE "McpSessionNote" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "sessionKey" TEXT NOT NULL,
    "message" TEXT,
    "createdAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL
);

-- CreateIndex
CREATE INDEX "Token_hubId_memberId_idx" ON "Token"("hubId", "memberId");

-- CreateIndex
CREATE UNIQUE INDEX "Group_hubId_name_key" ON "Group"("hubId", "name");

-- CreateIndex
CREATE INDEX "Grant_groupId_idx" ON "Grant"("groupId");

-- CreateIndex
CREATE UNIQUE INDEX "Collection_groupId_name_key" ON "Collection"("groupId", "name");

-- CreateIndex
CREATE INDEX "Document_collectionId_digest_idx" ON "Document"("collectionId", "digest");

-- CreateIndex
CREATE INDEX "Document_collectionId_deleted_id_idx" ON "Document"("collectionId", "deleted", "id");

-- CreateIndex
CREATE INDEX "Document_groupId_deleted_id_idx" ON "Document"("groupId", "deleted", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Document_collectionId_source_key" ON "Document"("collectionId", "source");

-- CreateIndex
CREATE INDEX "Link_toId_idx" ON "Link"("toId");

-- CreateIndex
CREATE INDEX "Chunk_embedder_groupId_idx" ON "Chunk"("embedder", "groupId");

-- CreateIndex
CREATE INDEX "McpSessionNote_sessionKey_idx" ON "McpSessionNote"("sessionKey");
