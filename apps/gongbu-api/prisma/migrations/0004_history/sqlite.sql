-- CreateTable
CREATE TABLE "History" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "origin" TEXT NOT NULL,
    "generation" BIGINT NOT NULL,
    "ledgerMark" TEXT
);

-- CreateTable
CREATE TABLE "Run" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "commits" BIGINT NOT NULL,
    "changedAt" DATETIME NOT NULL
);
