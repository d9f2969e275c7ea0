-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "CredentialName" AS ENUM ('hubu', 'router');

-- CreateEnum
CREATE TYPE "AttemptStatus" AS ENUM ('pending', 'preflighting', 'claimed', 'executing', 'settling', 'succeeded', 'failed', 'released', 'reconciliation_required');

-- CreateEnum
CREATE TYPE "Owed" AS ENUM ('settle', 'release', 'report');

-- CreateTable
CREATE TABLE "Credential" (
    "name" "CredentialName" NOT NULL,
    "value" TEXT NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Credential_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Provider" (
    "name" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "sealedKey" TEXT,
    "baseUrl" TEXT,
    "maxUnits" BIGINT NOT NULL,
    "models" TEXT NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Provider_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "PriceSetting" (
    "key" TEXT NOT NULL,
    "json" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,

    CONSTRAINT "PriceSetting_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT NOT NULL,
    "claimId" TEXT,
    "status" "AttemptStatus" NOT NULL,
    "owed" "Owed",
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "sentAt" TIMESTAMP(3),
    "answeredAt" TIMESTAMP(3),
    "completedAt" TIMESTAMP(3),

    CONSTRAINT "Attempt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Execution" (
    "id" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "targetId" TEXT NOT NULL,
    "intentDigest" TEXT NOT NULL,
    "price" TEXT NOT NULL,
    "keyVersion" TEXT,
    "pollCount" INTEGER NOT NULL,
    "fetchCount" INTEGER NOT NULL,

    CONSTRAINT "Execution_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Artifact" (
    "id" TEXT NOT NULL,
    "executionId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "accountId" TEXT NOT NULL,
    "mediaType" TEXT NOT NULL,
    "sizeBytes" INTEGER NOT NULL,
    "sha256" TEXT NOT NULL,
    "width" INTEGER NOT NULL,
    "height" INTEGER NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Artifact_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ReconciliationAction" (
    "executionId" TEXT NOT NULL,
    "actionId" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "ReconciliationAction_pkey" PRIMARY KEY ("executionId","actionId")
);

-- CreateTable
CREATE TABLE "ModelCall" (
    "id" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT,
    "claimId" TEXT,
    "status" "AttemptStatus" NOT NULL,
    "owed" "Owed",
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "sentAt" TIMESTAMP(3),
    "answeredAt" TIMESTAMP(3),
    "completedAt" TIMESTAMP(3),

    CONSTRAINT "ModelCall_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "StoredObject" (
    "accountId" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "tokens" INTEGER,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "StoredObject_pkey" PRIMARY KEY ("accountId","provider","id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_tokenId_key" ON "Attempt"("tokenId");

-- CreateIndex
CREATE INDEX "Attempt_driverId_idx" ON "Attempt"("driverId") WHERE ("driverId" IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "Artifact_executionId_position_key" ON "Artifact"("executionId", "position");

-- CreateIndex
CREATE INDEX "ModelCall_driverId_idx" ON "ModelCall"("driverId") WHERE ("driverId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "StoredObject_createdAt_idx" ON "StoredObject"("createdAt");

-- AddForeignKey
ALTER TABLE "Execution" ADD CONSTRAINT "Execution_id_fkey" FOREIGN KEY ("id") REFERENCES "Attempt"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_executionId_fkey" FOREIGN KEY ("executionId") REFERENCES "Execution"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ReconciliationAction" ADD CONSTRAINT "ReconciliationAction_executionId_fkey" FOREIGN KEY ("executionId") REFERENCES "Execution"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
