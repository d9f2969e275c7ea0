-- CreateTable
CREATE TABLE "StoredFile" (
    "provider" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "sizeBytes" BIGINT NOT NULL,
    "description" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "endsAt" TIMESTAMP(3),

    CONSTRAINT "StoredFile_pkey" PRIMARY KEY ("accountId","provider","id")
);

-- CreateIndex
CREATE INDEX "StoredFile_endsAt_idx" ON "StoredFile"("endsAt");
