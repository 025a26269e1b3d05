/** The papers that methods sentences cite. */
export const REFERENCES = {
  mcrigor:
    'Liu P, Li JJ. mcRigor: a statistical method to enhance the rigor of metacell partitioning in single-cell data analysis. Nature Communications (2025).',
  lsmetacell:
    'Zhang T, Zhu H. Library size-stabilized metacells construction enhances co-expression network analysis in single-cell data. PLOS Computational Biology (2025).',
  supercell:
    'Bilous M et al. Metacells untangle large and complex single-cell transcriptome networks. BMC Bioinformatics (2022).',
  seacells:
    'Persad S et al. SEACells infers transcriptional and epigenomic cellular states from single-cell genomics data. Nature Biotechnology (2023).',
  metacell:
    'Baran Y et al. MetaCell: analysis of single-cell RNA-seq data using K-nn graph partitions. Genome Biology (2019).',
  metacell2:
    'Ben-Kiki O et al. Metacell-2: a divide-and-conquer metacell algorithm for scalable scRNA-seq analysis. Genome Biology (2022).',
  metaq:
    'Li Y et al. MetaQ: fast, scalable and accurate metacell inference via single-cell quantization. Nature Communications (2025).',
  wgcna:
    'Langfelder P, Horvath S. WGCNA: an R package for weighted correlation network analysis. BMC Bioinformatics (2008).',
  cscore:
    'Su C et al. Cell-type-specific co-expression inference from single cell RNA-sequencing data. Nature Communications (2023).',
  preservation:
    'Langfelder P et al. Is my network module preserved and reproducible? PLOS Computational Biology (2011).',
  deseq2:
    'Love MI, Huber W, Anders S. Moderated estimation of fold change and dispersion for RNA-seq data with DESeq2. Genome Biology (2014).',
  storey:
    'Storey JD. A direct approach to false discovery rates. Journal of the Royal Statistical Society B (2002).',
};
