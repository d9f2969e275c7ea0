-- CreateTable
CREATE TABLE "Credential" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Provider" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "enabled" BOOLEAN NOT NULL,
    "sealedKey" TEXT,
    "baseUrl" TEXT,
    "maxUnits" BIGINT NOT NULL,
    "models" TEXT NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "PriceSetting" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL,
    "revision" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT NOT NULL,
    "claimId" TEXT,
    "status" TEXT NOT NULL,
    "owed" TEXT,
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "sentAt" DATETIME,
    "answeredAt" DATETIME,
    "completedAt" DATETIME
);

-- CreateTable
CREATE TABLE "Execution" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "provider" TEXT NOT NULL,
    "targetId" TEXT NOT NULL,
    "intentDigest" TEXT NOT NULL,
    "price" TEXT NOT NULL,
    "keyVersion" TEXT,
    "pollCount" INTEGER NOT NULL,
    "fetchCount" INTEGER NOT NULL,
    CONSTRAINT "Execution_id_fkey" FOREIGN KEY ("id") REFERENCES "Attempt" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Artifact" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "executionId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "accountId" TEXT NOT NULL,
    "mediaType" TEXT NOT NULL,
    "sizeBytes" INTEGER NOT NULL,
    "sha256" TEXT NOT NULL,
    "width" INTEGER NOT NULL,
    "height" INTEGER NOT NULL,
    "createdAt" DATETIME NOT NULL,
    CONSTRAINT "Artifact_executionId_fkey" FOREIGN KEY ("executionId") REFERENCES "Execution" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ReconciliationAction" (
    "executionId" TEXT NOT NULL,
    "actionId" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("executionId", "actionId"),
    CONSTRAINT "ReconciliationAction_executionId_fkey" FOREIGN KEY ("executionId") REFERENCES "Execution" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ModelCall" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT,
    "claimId" TEXT,
    "status" TEXT NOT NULL,
    "owed" TEXT,
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "sentAt" DATETIME,
    "answeredAt" DATETIME,
    "completedAt" DATETIME
);

-- CreateTable
CREATE TABLE "StoredObject" (
    "accountId" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "tokens" INTEGER,
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("accountId", "provider", "id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_tokenId_key" ON "Attempt"("tokenId");

-- CreateIndex
CREATE INDEX "Attempt_driverId_idx" ON "Attempt"("driverId") WHERE "driverId" IS NOT NULL;

-- CreateIndex
CREATE UNIQUE INDEX "Artifact_executionId_position_key" ON "Artifact"("executionId", "position");

-- CreateIndex
CREATE INDEX "ModelCall_driverId_idx" ON "ModelCall"("driverId") WHERE "driverId" IS NOT NULL;

-- CreateIndex
CREATE INDEX "StoredObject_createdAt_idx" ON "StoredObject"("createdAt");
