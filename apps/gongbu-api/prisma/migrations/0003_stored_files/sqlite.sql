-- CreateTable
CREATE TABLE "StoredFile" (
    "provider" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "sizeBytes" BIGINT NOT NULL,
    "description" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "endsAt" DATETIME,

    PRIMARY KEY ("accountId", "provider", "id")
);

-- CreateIndex
CREATE INDEX "StoredFile_endsAt_idx" ON "StoredFile"("endsAt");
