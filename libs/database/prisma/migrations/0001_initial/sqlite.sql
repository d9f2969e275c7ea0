-- CreateTable
CREATE TABLE "Sample" (
    "shelf" TEXT NOT NULL,
    "slot" INTEGER NOT NULL,
    "units" BIGINT NOT NULL,
    "ratio" REAL,
    "open" BOOLEAN NOT NULL,
    "seenAt" DATETIME,
    "colour" TEXT NOT NULL,
    "bytes" BLOB,

    PRIMARY KEY ("shelf", "slot")
);

-- CreateTable
CREATE TABLE "Counter" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "value" INTEGER NOT NULL
);
